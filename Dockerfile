# Not the slim one, which has no compiler for a dependency that comes without a wheel.
FROM python:3.13 AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/gridcost UV_PYTHON_DOWNLOADS=never UV_NO_CACHE=1
WORKDIR /source
# The dependencies are a layer of their own, which a change to the source does not rebuild.
COPY pyproject.toml README.md ./
RUN uv sync --no-dev --no-install-project
COPY . .
RUN uv sync --no-dev --no-editable
# For `backup` and `restore`, which need the programs of the same PostgreSQL as the server's.
RUN GRIDCOST_CACHE=/opt/gridcost/cache /opt/gridcost/bin/python -P -c \
    "from gridcost.site.embedded.programs import program; program('pg_dump')"

FROM python:3.13-slim
RUN useradd --create-home --uid 10001 gridcost
COPY --from=build /opt/gridcost /opt/gridcost
ENV PATH=/opt/gridcost/bin:$PATH PYTHONUNBUFFERED=1 GRIDCOST_CACHE=/opt/gridcost/cache
USER 10001
WORKDIR /home/gridcost
EXPOSE 8000
CMD ["gunicorn", "--config=python:gridcost.site.gunicorn", "--bind=0.0.0.0:8000"]
