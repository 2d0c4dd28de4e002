FROM python:3.14-slim-bookworm AS build

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY app app
COPY models models
COPY samples samples
RUN python -m venv /opt/nearkin \
    && /opt/nearkin/bin/pip install --constraint requirements.lock '.[postgres]'

# With --build-arg WEIGHTS=skip the build needs no model hub; mount the networks at /opt/nearkin/weights.
ARG WEIGHTS=pull
RUN mkdir /opt/nearkin/weights \
    && if [ "$WEIGHTS" = pull ]; then NEARKIN_WEIGHTS_DIR=/opt/nearkin/weights /opt/nearkin/bin/nearkin weights pull; fi \
    && chmod -R a+rX /opt/nearkin/weights

# Compile the JIT kernels now. They serve any container on this kind of CPU; on another, the first start compiles its own.
RUN NUMBA_CACHE_DIR=/opt/nearkin/cache /opt/nearkin/bin/python -c "import nearkin, nearkin.library.warmup as w; \
w.warm_up(nearkin.open('/tmp/empty', weights_dir='/opt/nearkin/weights'))" \
    && chmod -R a+rX /opt/nearkin/cache


FROM python:3.14-slim-bookworm

RUN useradd --uid 10001 --no-create-home --home-dir /data nearkin \
    && install -d -o nearkin -g nearkin -m 700 /data
COPY --from=build /opt/nearkin /opt/nearkin

# /data is the only writable directory.
ENV PATH=/opt/nearkin/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    NEARKIN_DATA_DIR=/data \
    NEARKIN_WEIGHTS_DIR=/opt/nearkin/weights \
    NUMBA_CACHE_DIR=/data/cache
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000, timeout=4); c.request('GET', '/status'); raise SystemExit(c.getresponse().status != 200)"]
# numba reads a cache only where it can also write.
CMD ["sh", "-c", "cp -Ru /opt/nearkin/cache /data/; exec nearkin serve --host 0.0.0.0"]
