// Tables that have a name, a status and times, as a log does, but that record no jobs.

/** Each is a table's columns, and its row `n`, which is of the time `at`. */
export const DECOYS = {
  shipments: [
    'shipment_no int, carrier varchar(9), status varchar(12), shipped_at timestamp, delivered_at timestamp',
    `n, 'carrier' || n % 3, (array['COMPLETED', 'COMPLETED', 'CANCELLED', 'PENDING'])[n % 4 + 1], at, at + interval '2 hours'`,
  ],
  login_history: [
    'user_name varchar(9), login_time timestamp, logout_time timestamp, result varchar(9)',
    `'user' || n % 5, at, at + interval '9 minutes', case when n % 7 = 0 then 'FAILED' else 'OK' end`,
  ],
  app_log: [
    'logged_at timestamp, level varchar(5), logger varchar(20), message text',
    `at, case when n % 9 = 0 then 'ERROR' else 'INFO' end, 'web.handler' || n % 3, 'Request ' || n || ' was handled'`,
  ],
  주문이력: [
    '주문번호 int, 상품명 varchar(20), 주문상태 varchar(9), 주문일시 timestamp, 완료일시 timestamp',
    `n, '상품' || n % 4, case when n % 6 = 0 then '취소' else '완료' end, at, at + interval '1 hour'`,
  ],
} as const;

export type Decoy = keyof typeof DECOYS;

/** Its rows come at uneven times before `until`, as what people do does. */
export function decoyTable(name: Decoy, until: string): string {
  const [columns, row] = DECOYS[name];
  return `create table ${name} (${columns});
    insert into ${name} select ${row} from (select n, timestamp '${until}' - ('x' || left(md5(n::text), 3))::bit(12)::int * interval '1 minute' as at
      from generate_series(1, 30) n) times;`;
}
