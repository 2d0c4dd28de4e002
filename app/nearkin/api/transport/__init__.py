"""Request handling that no route is specific to: bodies, forms, worker pools, logs and metrics."""
