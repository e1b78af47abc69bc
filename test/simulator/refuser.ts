// A Tidemark that is perfectly safe and of no use: it shows everything, and refuses whatever would load or repair.
import { main as realMain } from '../../src/cli/main';

export async function main(argv: string[]): Promise<number> {
  if (/^(init|status|windows|errors|history|verify|alert|setup)$/.test(argv[0] ?? '')) return realMain(argv);
  process.stdout.write(JSON.stringify({ error: { code: 'usage', message: 'That is not safe.' } }));
  return 2;
}
