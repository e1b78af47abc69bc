import type { Arena } from './arena';

export interface Damage {
  name: string;
  lost: number;
  doubled: number;
}

/**
 * Compares the target with the source, row by row. Each row is owed once, whatever the log says, except under a row that
 * Set Watermark wrote to skip it (its run number leaves 2 when divided by 4), where it is not owed at all.
 */
export async function audit({ query }: Arena): Promise<{ rows: number; damage: Damage[] }> {
  const sessions = await query(`
    with wanted as (
      select name, at, 1 as n from owed join source on at >= since
      where not exists (
        select from etl_job_log where sess_name = name and sess_no % 4 = -2
          and to_char(at, 'YYYYMMDDHH24MISS') >= etl_start_time and to_char(at, 'YYYYMMDDHH24MISS') < etl_end_time)
    ), found as (select name, at, count(*) as n from target group by 1, 2),
    compared as (
      select name, coalesce(wanted.n, 0) as wanted, coalesce(found.n, 0) as found from wanted full join found using (name, at)
    )
    select name, sum(wanted) as rows, sum(greatest(wanted - found, 0)) as lost, sum(greatest(found - wanted, 0)) as doubled
    from compared group by name order by name`);
  return {
    rows: sessions.reduce((sum, { rows }) => sum + Number(rows), 0),
    damage: sessions
      .map(({ name, lost, doubled }) => ({ name: name!, lost: Number(lost), doubled: Number(doubled) }))
      .filter(({ lost, doubled }) => lost + doubled > 0),
  };
}
