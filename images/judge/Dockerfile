ARG BASE=python:3.11-slim-bookworm
FROM ${BASE}
# Up to the tool's own lock, these lines are the same in every image, so that the layers are shared.
ENV PATH=/opt/env/bin:$PATH VIRTUAL_ENV=/opt/env PYTHONPATH=/opt/source HOME=/tmp USER=tool \
    UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1 UV_HTTP_TIMEOUT=300 MULTIREF_COMPASS_MODEL_CACHE=/models
COPY images/base/requirements.txt /opt/locks/base.txt
RUN python3 -m venv /opt/env && pip install --no-cache-dir --require-hashes -r /opt/locks/base.txt
COPY images/judge/requirements.txt /opt/locks/tool.txt
RUN uv pip install --no-deps --require-hashes -r /opt/locks/tool.txt
ENTRYPOINT ["python", "-m", "metric_tools", "judge"]
COPY metric_tools /opt/source/metric_tools
