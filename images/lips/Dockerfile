ARG BASE=python:3.11-slim-bookworm
FROM ${BASE}
# Up to the tool's own lock, these lines are the same in every image, so that the layers are shared.
ENV PATH=/opt/env/bin:$PATH VIRTUAL_ENV=/opt/env PYTHONPATH=/opt/source HOME=/tmp USER=tool \
    UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1 UV_HTTP_TIMEOUT=300 MULTIREF_COMPASS_MODEL_CACHE=/models
ARG PIP_INDEX_URL
ARG PIP_EXTRA_INDEX_URL
ARG PIP_TRUSTED_HOST
ARG CONDA_CHANNEL_ALIAS
COPY images/installer /opt/locks/installer
RUN python3 -m venv /opt/installer && PYTHONPATH=/opt/locks/installer /opt/installer/bin/pip \
    install --no-cache-dir --require-hashes -r /opt/locks/installer/requirements.txt
COPY metric_tools/installer/*.py /opt/source/metric_tools/installer/
# cpu, cuda or pypi: see metric_tools/installer/__main__.py.
ARG STACK=cpu
COPY images/base/requirements.txt images/base/conda.txt /opt/locks/base/
RUN /opt/installer/bin/python -m metric_tools.installer $STACK /opt/locks base /opt/python /opt/env
COPY images/lips/requirements.txt /opt/locks/lips/
RUN /opt/installer/bin/python -m metric_tools.installer $STACK /opt/locks lips /opt/python /opt/env
ARG BASE
ENV MULTIREF_COMPASS_BUILT_ON=${BASE}
ENTRYPOINT ["python", "-m", "metric_tools", "lips"]
COPY metric_tools /opt/source/metric_tools
