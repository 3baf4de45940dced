FROM oven/bun:1-slim
COPY .claw-describe.json /
COPY *.ts /app/
RUN install -d -o bun /data
USER bun
CMD ["bun", "/app/main.ts"]
