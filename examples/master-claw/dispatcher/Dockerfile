FROM oven/bun:1-slim
COPY .claw-describe.json /
COPY *.ts /app/
USER bun
CMD ["bun", "/app/main.ts"]
