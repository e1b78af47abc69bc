// What the CLI gets in place of Node's timers, sockets, processes and random numbers. Files are real.
import * as childProcess from 'node:child_process';
import * as crypto from 'node:crypto';
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as paths from 'node:path';
import { Stream, Writable } from 'node:stream';
import { files, promises } from './disk';
import { Link } from './network';
import type { Run } from './run';

export interface System {
  /** The run that this copy of the CLI serves now. */
  run: Run;
  globals: Record<string, unknown>;
}

type Current = () => Run;

export function systemFor(run: Run, realRequire: (name: string) => unknown): System {
  const current = () => system.run;
  const { sleep, ...timers } = timersOf(current);
  const process = processOf(current);
  const modules: Record<string, unknown> = {
    process,
    'timers/promises': { setTimeout: sleep },
    net: netOf(current),
    crypto: { ...crypto, ...randomOf(current) },
    os: { ...os, homedir: () => current().env.HOME },
    path: { ...paths, resolve: (...parts: string[]) => paths.resolve(process.cwd(), ...parts) },
    fs: { ...files, ...procOf(current) },
    'fs/promises': promises,
    child_process: {
      ...childProcess,
      spawn(path: string, args: string[], { env }: { env: NodeJS.ProcessEnv }) {
        const { host, pid, setting } = current();
        setting.onSpawn();
        return host.spawn(pid, path, args, env);
      },
    },
  };
  const system: System = {
    run,
    globals: {
      ...timers,
      process,
      performance: { now: () => current().setting.network.clock.elapsed / 1000 },
      require: (name: string) => modules[name.replace(/^node:/, '')] ?? realRequire(name),
    },
  };
  return system;
}

function timersOf(current: Current) {
  function start(fire: () => void, milliseconds: number, repeats: boolean) {
    const run = current();
    const timer = {
      cancel() {},
      refresh() {
        timer.cancel();
        timer.cancel = run.after(milliseconds, () => (repeats && timer.refresh(), fire()));
        return timer;
      },
      ref: () => timer,
      unref: () => timer,
    };
    return timer.refresh();
  }
  const clear = (timer?: { cancel(): void }) => timer?.cancel();
  return {
    setTimeout: (fire: () => void, milliseconds = 0) => start(fire, milliseconds, false),
    setInterval: (fire: () => void, milliseconds: number) => start(fire, milliseconds, true),
    clearTimeout: clear,
    clearInterval: clear,
    sleep: (milliseconds: number, value?: unknown, { signal }: { signal?: AbortSignal } = {}) =>
      new Promise((resolve, reject) => {
        const abort = () => {
          cancel();
          reject(new DOMException('The operation was aborted', 'AbortError'));
        };
        const cancel = current().after(milliseconds, () => {
          signal?.removeEventListener('abort', abort);
          resolve(value);
        });
        if (signal?.aborted) abort();
        else signal?.addEventListener('abort', abort);
      }),
  };
}

function processOf(current: Current) {
  const output = (name: 'stdout' | 'stderr') => {
    const stream = new Writable({
      decodeStrings: false,
      write(text, _encoding, done) {
        current().output[name] += text;
        done();
      },
    });
    // It never fails, and each run would add a listener.
    return Object.assign(stream, { on: () => stream });
  };
  const listen = (method: 'on' | 'once' | 'off') => (name: string, listener: () => void) =>
    void current().signals[method](name, listener);
  const own = {
    get env() {
      return current().env;
    },
    get pid() {
      return current().pid;
    },
    stdout: output('stdout'),
    stderr: output('stderr'),
    stdin: { isTTY: false },
    cwd: () => current().setting.folder,
    kill: (pid: number, signal?: string | number) => current().host.kill(pid, signal),
    exit: (code: number) => current().exit(code),
    on: listen('on'),
    once: listen('once'),
    off: listen('off'),
  };
  const { platform, version, versions, execPath, getuid } = process;
  return Object.assign(own, {
    platform,
    version,
    versions,
    execPath,
    getuid,
    nextTick: process.nextTick.bind(process),
  });
}

function netOf(current: Current) {
  class Socket extends Link {
    constructor() {
      super(current().setting.network, current().setting);
    }

    override connect(): this {
      return current().alive ? super.connect() : this;
    }

    /** A child's pipes are sockets too. */
    static override [Symbol.hasInstance](value: unknown): boolean {
      return value instanceof Stream;
    }
  }
  return { Socket, connect: () => new Socket().connect() };
}

function randomOf(current: Current) {
  // The driver's own timers are real, and may wake a killed run at any time. It must not shift the choices of the living.
  const between = (least: number, most: number) =>
    current().alive ? current().setting.random.between(least, most) : least;
  const randomBytes = (count: number) => Buffer.from(Array.from({ length: count }, () => between(0, 255)));
  return {
    randomBytes,
    randomInt: (from: number, to?: number) => (to === undefined ? between(0, from - 1) : between(from, to - 1)),
    randomUUID: () => [4, 2, 2, 2, 6].map((count) => randomBytes(count).toString('hex')).join('-'),
  };
}

function procOf(current: Current) {
  return {
    readdirSync: (path: string, options: never) =>
      path === '/proc' ? [...current().host.processes.keys()].map(String) : fs.readdirSync(path, options),
    readFileSync(path: string, options: never) {
      const [, pid] = /^\/proc\/(\d+)\/stat$/.exec(path) ?? [];
      return pid ? current().host.stat(Number(pid)) : fs.readFileSync(path, options);
    },
  };
}
