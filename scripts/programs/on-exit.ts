const cleanUps = new Set<() => void>();

process.on('exit', () => [...cleanUps].reverse().forEach((cleanUp) => cleanUp()));
// Node skips its exit event when a signal ends it, and servers in process groups of their own never see Ctrl+C.
process.on('SIGINT', () => process.exit(130));
process.on('SIGTERM', () => process.exit(143));

/** Runs a synchronous clean-up once: when the returned function is called, or else when this process ends. */
export function atExitOrSooner(cleanUp: () => void): () => void {
  cleanUps.add(cleanUp);
  return () => {
    if (cleanUps.delete(cleanUp)) cleanUp();
  };
}
