# The server of docs/production.md. The agents come from the database, so the image holds none.
FROM python:3.11-slim
WORKDIR /app
COPY pyproject.toml constraints.txt README.md source/
COPY reconciler source/reconciler
COPY schemas source/schemas
RUN python -m venv venv && venv/bin/pip install --no-cache-dir -c source/constraints.txt './source[run]'
RUN mkdir cache && chown nobody cache
ENV PATH=/app/venv/bin:$PATH WOWBITS_CACHE_DIR=/app/cache UV_CACHE_DIR=/app/cache/uv
USER nobody
EXPOSE 5151
CMD ["wowbits", "serve", "--host", "0.0.0.0", "--log-format", "json"]
