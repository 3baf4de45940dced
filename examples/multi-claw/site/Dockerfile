FROM oven/bun:1-slim
COPY *.ts /app/
USER bun
CMD ["bun", "/app/main.ts"]
