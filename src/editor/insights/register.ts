import type { App } from '../app';
import { exportStatistics, StatisticsPanel } from './statistics';
import { verify } from './verify';

export function register(app: App): void {
  const panel = new StatisticsPanel(app);
  app.context.subscriptions.push(panel);
  app.registerCommand('tidemark.showStatistics', (argument) => panel.show(argument));
  app.registerCommand('tidemark.exportStatistics', (argument) => exportStatistics(app, argument ?? panel.scope));
  app.registerCommand('tidemark.verify', (...args) => verify(app, args));
}
