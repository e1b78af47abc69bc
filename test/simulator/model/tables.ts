// The site's tables.
import type { DatabaseName } from '../machine/server';
import { decoyTable } from './decoys';
import { createTable, tablesOf } from './log-schema';
import type { Session, Site } from './site';
import { formatWall, wallOf } from './time';

/** A target that is listed in `out_of_order` refuses rows with an even id, so that a job can fail halfway. */
const EMPTY = `
  drop schema public cascade;
  create schema public;
  grant all on schema public to etl;
  alter default privileges in schema public grant all on tables to etl;
  alter default privileges in schema public grant all on sequences to etl;`;

const FAILURES = `
  create table out_of_order (target varchar(30));
  create function accepts(name text, id int) returns boolean language plpgsql as $$ begin
    if id % 2 = 0 and exists (select from public.out_of_order where target = name) then
      raise '% is out of order', name;
    end if;
    return true;
  end $$;`;

export function schemaOf(site: Site, database: DatabaseName): string {
  const here = database === 'erp' ? 'erp' : 'dwh';
  const sources = site.sessions
    .filter(({ after, sourceDatabase }) => !after && sourceDatabase === here)
    .map(({ source }) => `create table ${source} (id int primary key, ${rowColumns(site)});`);
  if (database === 'erp') return [EMPTY, ...sources].join('\n');
  const targets = site.sessions.map((session) => targetTable(site, session));
  const decoy = site.decoy ? decoyTable(site.decoy, formatWall(wallOf(site.origin, site.zone))) : '';
  return [EMPTY, FAILURES, ...tablesOf(site.log).map(createTable), decoy, ...sources, ...targets].join('\n');
}

function rowColumns({ rowTime, generatedColumn }: Site): string {
  return `changed_at ${rowTime} not null${generatedColumn ? ', next_id int generated always as (id + 1) stored' : ''}`;
}

export function targetTable(site: Site, { target, job }: Session): string {
  const key = job.type === 'load' && job.mode === 'merge' ? 'primary key' : '';
  return `create table if not exists ${target} (id int ${key} check (public.accepts('${target}', id)),
    ${rowColumns(site)}, loaded_by varchar(30) default current_user);`;
}
