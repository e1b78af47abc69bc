import { createInterface } from 'node:readline/promises';
import type { AnswerOption, Question } from '../core/messages/question';
import { canonicalZoneName } from '../core/time/time';
import { escapeForTerminal } from './print';

/** Puts a question on the terminal. An empty line, or the end of the input, leaves it open. */
export async function askOnTerminal({
  text,
  evidence,
  answers,
  zonePath,
}: Question): Promise<AnswerOption | undefined> {
  const choices = answers.map(({ label }, at) => `  ${at + 1}. ${label}`);
  process.stderr.write(escapeForTerminal(['', `${text} ${evidence}`, ...choices, ''].join('\n')));
  if (process.stdin.readableEnded) return undefined;
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  terminal.setPrompt(
    zonePath
      ? 'Type a number or a zone such as Asia/Seoul, or press Enter to leave it open: '
      : 'Type a number, or press Enter to leave it open: ',
  );
  try {
    terminal.prompt();
    for await (const line of terminal) {
      const typed = line.normalize('NFKC').trim();
      const zone = zonePath && !/^\d*$/.test(typed) && canonicalZoneName(typed);
      const answer = zone ? { label: zone, path: zonePath, value: zone } : answers[Number(typed) - 1];
      if (answer || !typed) return answer;
      terminal.prompt();
    }
    return undefined;
  } finally {
    terminal.close();
  }
}
