# The full image has the C++ compiler that sparse-dot-topn needs on Arm.
FROM python:3.11 AS build
# To train networks in the image, build it with --build-arg EXTRAS=dask,train.
ARG EXTRAS=dask
WORKDIR /source
COPY pyproject.toml requirements.lock README.md ./
COPY app app
COPY clients clients
RUN python -m venv /opt/uncrowd \
    && /opt/uncrowd/bin/pip install --no-cache-dir --constraint requirements.lock ".[${EXTRAS}]"

FROM python:3.11-slim
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -r /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 uncrowd
COPY --from=build /opt/uncrowd /opt/uncrowd
# The installation is read-only to this user, so the compiled solver is cached in its home.
ENV PATH=/opt/uncrowd/bin:$PATH \
    NUMBA_CACHE_DIR=/home/uncrowd/.cache/numba \
    PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/uncrowd
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=2m \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health/ready', timeout=4)"]
CMD ["uncrowd", "serve", "--host", "0.0.0.0"]
