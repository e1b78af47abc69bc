import type { Interval } from '../../core/interval';
import type { Dialect } from '../../db/dialect';
import { raw, sql, type Sql } from '../../db/sql';
import type { Bind, Statement } from './script';

export function bindStatement({ parts, binds }: Statement, dialect: Dialect, session: string, window?: Interval): Sql {
  const valueOf = (bind: Bind) =>
    bind === 'session' ? sql`${session}` : dialect.fromText(window ? `${window[bind]}.000000` : null, 'timestamp');
  const oracle = dialect.name === 'oracle';
  const typed = (bind: Bind) =>
    oracle ? valueOf(bind) : sql`(${valueOf(bind)}${raw(bind === 'session' ? '::text' : '')})`;

  // A name keeps one number throughout, or GROUP BY would not know an expression that holds it for the same one.
  const numbered = [...new Set(binds)];
  const pieces = binds.map((bind, at) => {
    const again = `${oracle ? ':b' : '$'}${numbered.indexOf(bind) + 1}`;
    return binds.indexOf(bind) === at ? typed(bind) : raw(typed(bind).render(() => again));
  });
  return sql(parts, ...pieces);
}
