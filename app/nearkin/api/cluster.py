"""nearkin as a Ray Serve application: `serve run deploy/ray-serve.yaml`. Needs the `ray` extra."""

from ray import serve

from nearkin.api.app import create_app


class NearkinDeployment:
    """Each replica calls the application factory, because a FastAPI application cannot be pickled."""


application = serve.deployment(serve.ingress(create_app)(NearkinDeployment), name="nearkin").bind()
