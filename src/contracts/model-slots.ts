// The slots whose names mean something to the compiler, the drivers and the proxy alike.

/** `fallback`, `fallback-2` and so on. It captures the number. */
export const FALLBACK_SLOT = /^fallback(?:-(\d+))?$/;

export const EMBEDDING_SLOT = /^embeddings?$/;
