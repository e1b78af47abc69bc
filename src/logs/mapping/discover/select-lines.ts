// Writes the SELECT that reads a log of lines as runs.
import { truthyItems } from '../../../core/messages/text';
import { equalNumbersPattern, type NumberRule } from '../../../core/messages/wording';
import type { Dialect } from '../../../db/dialect';
import { LOG_FIELDS } from '../fields';
import type { SampledColumn } from './columns';
import type { UsualLines, Wording } from './endings';
import type { LineLog } from './lines';
import { aliasesOf, type Fields } from './select';
import { asPlainTextSql, asTextSql, containsTextSql, literalFor, literalListFor } from './text-sql';
import { ENDING_STEMS, OPENING_STEMS, OWN_NAME } from './wordings';

const MAX_WORDING_LENGTH = 100;
const MAX_CODE_LENGTH = 60;
const ENDINGS_FIRST = "case when status = 'done' then 0 when status <> 'running' then 1 else 2 end";

const byTimeSql = ({ session }: Fields) => `${session ? 'partition by session_name ' : ''}order by started_at`;

/** The line's time as one to which an interval can be added. */
function lineTimeSql({ startedAt }: Fields, dialect: Dialect): string {
  if (!startedAt?.format) return 'started_at';
  const text = asPlainTextSql({ ...startedAt, sql: 'started_at' }, dialect);
  const digits = `substr(${dialect.discovery.replaceAll(text, "'([0-9])[^0-9]+'", String.raw`'\1'`)} || '00', 1, 14)`;
  return `case when length(${text}) > 11 then to_timestamp(${digits}, 'YYYYMMDDHH24MISS') end`;
}

/** SQL on the column `wording`, which holds a line's message in lower case. */
function wordingSqlFor(message: SampledColumn, session: SampledColumn | undefined, dialect: Dialect) {
  const wording = { ...message, sql: 'wording' };
  const literal = (text: string) => literalFor(message, text, dialect);
  const name = session ? asTextSql({ ...session, sql: 'session_name' }, dialect) : "''";
  const among = (names: string[]) => `in (${literalListFor(session ?? message, names, dialect)})`;
  // To Oracle, an empty literal is NULL.
  const patternSql = (pattern: string) =>
    truthyItems(
      pattern.split(OWN_NAME).flatMap((part, at) => [at > 0 && `lower(${name})`, part && literal(part)]),
    ).join(' || ');
  const keepsSql = (rule: NumberRule) => {
    if ('between' in rule)
      return `${dialect.discovery.replaceAll('wording', literal(equalNumbersPattern(rule.between)), literal('='))} <> wording`;
    const { before, after } = rule;
    return `wording not like ${literal(`${before && `%${before}`}0${after && `${after}%`}`)}`;
  };
  const has = ({ pattern, only, except, rules = [] }: Wording) =>
    truthyItems([
      `wording like ${patternSql(pattern)}`,
      session && only && `${name} ${among(only)}`,
      session && except && `${name} not ${among(except)}`,
      ...rules.map(({ rule, sessions }) =>
        session && sessions ? `(${name} not ${among(sessions)} or ${keepsSql(rule)})` : keepsSql(rule),
      ),
    ]).join(' and ');
  const text = asTextSql({ ...message, sql: `substr(message, 1, ${MAX_WORDING_LENGTH})` }, dialect);
  const unnamed = (sql: string) => (session ? `replace(${sql}, lower(${name}), ${literal('*')})` : sql);
  return {
    definition: `trim(rtrim(lower(${text}), chr(10) || chr(13)))`,
    usualCountSql: ({ needs }: UsualLines) =>
      session && needs.length > 1
        ? `case ${needs.map(({ count, sessions }) => `when ${name} ${among(sessions)} then ${count}`).join(' ')} else 0 end`
        : String(needs[0]?.count),
    has: (wordings: Wording[]) => wordings.map(has),
    says: (stems: string[]) => stems.map((stem) => containsTextSql(wording, stem, dialect)),
    /** The status code under which a line is asked about. A zero stays, since it may be a result. */
    codeOf: (sql: string) =>
      `substr(${dialect.discovery.replaceAll(unnamed(sql), literal('[0-9.:]*[1-9][0-9.:]*'), literal('#'))}, 1, ${MAX_CODE_LENGTH})`,
  };
}

/** Gives each line its `status`: a state, a wording to ask about, or NULL if it says nothing of the run. */
function selectStatesOfLines(
  select: string,
  fields: Fields,
  { endings, endsByLevel, openings, gapSeconds }: LineLog,
  dialect: Dialect,
) {
  const { message, session } = fields;
  const others = aliasesOf(fields, LOG_FIELDS).filter((alias) => alias !== 'status');
  const withPrevious = (more: string) =>
    `select w.*${more}, lag(${gapSeconds === undefined ? 'started_at' : lineTimeSql(fields, dialect)}) over (${byTimeSql(fields)}) as previous_at from (${select}) w`;
  if (!message || !endings) return { lines: withPrevious('') };
  const { definition, has, says, codeOf, usualCountSql } = wordingSqlFor(message, session, dialect);
  const state = (name: string) => literalFor(message, name, dialect);
  const when = (tests: string[], then: string) => (tests.length > 0 ? `when ${tests.join(' or ')} then ${then} ` : '');
  const unlessAlarming = `case when status = 'alarming' then ${state('failed')} else ${state('done')} end`;
  const isTold = endsByLevel || endings.closing.length + endings.doubtful.length > 0 || endings.asksOthers;
  const whens = [
    when(["status = 'failed'"], state('failed')),
    when(endsByLevel ? ["status = 'done'"] : [], state('done')),
    when(has(endings.steps), state('running')),
    when(has(endings.closing), unlessAlarming),
    when([...has(endings.doubtful), ...(endings.asksOthers ? says(ENDING_STEMS) : [])], codeOf('wording')),
    isTold ? when(says(OPENING_STEMS), state('running')) : `else ${state('done')} `,
  ];
  const usual = has(endings.usual?.wordings ?? []).join(' or ');
  // Beside a window function, the wording is computed once for a line, and not anew for each test of it.
  const worded = withPrevious(`, ${definition} as wording`);
  return {
    lines: `select ${others.join(', ')}, previous_at, wording${usual && `, case when ${usual} then 1 end as is_usual`}, trim(case ${whens.join('')}end) as status from (${worded}) v`,
    codeOf,
    usualCount: endings.usual && usualCountSql(endings.usual),
    opensRun: has(openings).join(' or '),
  };
}

/** Numbers the runs of a log whose lines have no key. */
function selectRunNumbers(
  lines: string,
  fields: Fields,
  gapSeconds: number,
  opensRun: string | undefined,
  dialect: Dialect,
) {
  const byTime = byTimeSql(fields);
  const isNear = `${lineTimeSql(fields, dialect)} <= previous_at + ${dialect.discovery.secondsToInterval(String(gapSeconds))}`;
  // Among the lines of one second, an ending counts as the last.
  const hasEnded = "case when status not in ('running', 'failed') then 1 else 0 end";
  const goesOn = `lag(${hasEnded}) over (${byTime}, ${hasEnded}) = 0`;
  const opens = opensRun
    ? `case when ${opensRun} then 1 when ${isNear} or ${goesOn} then 0 else 1 end`
    : `case when ${isNear} then 0 else 1 end`;
  return `select b.*, sum(opens) over (${byTime}) as run_no from (select a.*, ${opens} as opens from (${lines}) a) b`;
}

/** Keeps of each run's lines its first failure, or else its last line, with the whole run's times. */
export function selectRunsOfLines(select: string, fields: Fields, log: LineLog, dialect: Dialect): string {
  const { lines: stated, codeOf, usualCount, opensRun } = selectStatesOfLines(select, fields, log, dialect);
  const { gapSeconds } = log;
  const hasKey = gapSeconds === undefined;
  const lines = hasKey ? stated : selectRunNumbers(stated, fields, gapSeconds, opensRun, dialect);
  const run = `over (partition by ${[...aliasesOf(fields, ['session']), hasKey ? 'run_id' : 'run_no'].join(', ')}`;
  const kept = aliasesOf(fields, LOG_FIELDS).filter((alias) => alias !== 'started_at' && alias !== 'status');
  const state = (name: string) => (codeOf && fields.message ? literalFor(fields.message, name, dialect) : `'${name}'`);
  const order = truthyItems([
    "case when status = 'failed' then s.started_at end",
    log.endings?.isFinal && 'case when status is null then 1 else 0 end',
    's.started_at desc',
    ENDINGS_FIRST,
  ]);
  // A line after one that used to be the last may be a remark, or a new step.
  const afterEnding =
    codeOf && `case when max(case when status = 'done' then 1 end) ${run}) = 1 then ${codeOf('wording')} end`;
  // A job that catches its error may write the error's text in place of its usual line, and then end as always.
  const oddFirst = "case when status = 'done' then 2 when status = 'running' or is_usual = 1 then 1 else 0 end";
  const lastWords = `first_value(wording) ${run} order by ${oddFirst}, s.started_at desc)`;
  const withoutUsual =
    codeOf &&
    usualCount &&
    // oxlint-disable-next-line tidemark/translated -- SQL
    `case when status = 'done' and count(is_usual) ${run}) < ${usualCount} then ${state('ended after ')} || ${codeOf(lastWords)} end`;
  const outcome = `coalesce(${truthyItems([withoutUsual, 'status', afterEnding, state('running')]).join(', ')}) as outcome`;
  const times = `min(started_at) ${run}) as started_at, max(started_at) ${run}) as last_at`;
  const ranked = `select ${[...kept, outcome, times].join(', ')}, row_number() ${run} order by ${order.join(', ')}) as place from (${lines}) s`;
  const same = aliasesOf(fields, ['session', 'period', 'start', 'end']);
  const lastSuccess = `max(case when outcome = 'done' then started_at end) over (${same.length > 0 ? `partition by ${same.join(', ')}` : ''})`;
  // A run that was silent while a later one did its work has died.
  const status = `trim(case when outcome = 'running' and ${lastSuccess} > last_at then ${state('failed')} else outcome end) as status`;
  return `select ${[...kept, status].join(', ')}, started_at, case when outcome <> 'running' then last_at end as ended_at from (${ranked}) r where place = 1`;
}
