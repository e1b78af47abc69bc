import type { TestProject } from 'vitest/node';
import { startPostgres } from '../postgres';
import type { PostgresLogin } from '../postgres-database';

declare module 'vitest' {
  interface ProvidedContext {
    postgres?: PostgresLogin;
  }
}

export default async function (project: TestProject) {
  const { port, user, password, stop } = await startPostgres();
  project.provide('postgres', { port, user, password });
  return stop;
}
