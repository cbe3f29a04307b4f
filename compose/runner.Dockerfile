ARG BASE=python:3.11-slim-bookworm
FROM ${BASE}
ARG PIP_INDEX_URL
ENV PATH=/opt/env/bin:$PATH MULTIREF_COMPASS_CACHE_ROOT=/cache
COPY . /opt/source
RUN python3 -m venv /opt/env && pip install --no-cache-dir /opt/source
ENTRYPOINT ["multiref-compass"]
