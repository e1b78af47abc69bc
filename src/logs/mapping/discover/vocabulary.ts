// What the names of tables and columns suggest. A name only proposes: the rows decide.

/** A pattern for any of `whole` as a word of its own, or any of `stems` anywhere, as in `jobname`. */
const anyOf = (whole: string, stems: string) =>
  new RegExp(`${whole && ` (${whole.split(/\s+/).join('|')}) |`}${stems.split(/\s+/).join('|').replaceAll('_', ' ')}`);

const ID_WORDS = 'id no num nr seq sn sk key cd cod code kod';
const ID_STEMS = 'number nummer guid uuid codigo 番号 連番 コード 일련번호 번호 순번 코드 编号';

const VOCABULARY = {
  /** Work that a scheduler runs. */
  job: anyOf(
    'sess procs? prc prg dags? pkg bat flows? scen wf etl elt if dts lote tache lauf zadacha',
    `job task batch btch prcs pgm wrk _etl pipeline process proces prozess procedure program script workflow dataflow package pacote paquete paket mapping interface
    chain session scenario loader routine rotina rutina traitement tarea tarefa auftrag aufgabe schnittstelle strecke interfaz trabajo verarbeitung shori syori
    ジョブ バッチ 処理 イベント タスク プログラム 連携 작업 배치 프로그램 프로세스 인터페이스 연계 任务 作业 任務 задач процесс`,
  ),
  /** What such work moves, or one part of it. */
  subject: anyOf(
    'tbl tab src tgt trgt obj stp api view site shard db',
    `(?<!execu|edi|mu|accep|por|selec|repea|restar)table tabla tabela tabelle source target dest feed entity object dataset stream model resource endpoint topic collection
    connector report step stage phase etape etapa paso schritt fuente fonte quelle flux schema tenant region system
    テーブル ステップ 테이블 단계 表名 步骤 таблиц`,
  ),
  file: anyOf(
    'blob uri',
    '(?<!pro)file path (s3|gcs|object)_?key fichier archivo arquivo datei ファイル 파일 文件 файл',
  ),
  /** A run that only tries, and loads nothing. */
  dryRun: anyOf(
    'dry',
    '^_(is_)?test_((yn|fla?g)_)?(?![a-z]) dry_?run test_?(run|mode|lauf)_ simula preview (validate|check)_?only テスト ドライラン 테스트 모의 试运行',
  ),
  arguments: anyOf(
    'args? argv params? prm opts',
    'argument parameter parametr options パラメータ 引数 파라미터 매개변수 参数',
  ),
  step: anyOf('stp', 'step stage etape etapa paso schritt ステップ 단계 步骤'),
  hour: anyOf('hh hour hr', '時間帯 시간대'),
  rejected: anyOf('rej rejs rjct rjt bad', 'reject rechaz rejeit rejet_ invalid discard quarantin 棄却 不正 거부 반려'),
  read: anyOf('src', 'source read_ extract lidos leidos _lus_ gelesen 読込 入力 抽出 읽 원천 추출 소스'),
  mode: anyOf('mode modo modus type kind kbn', 'モード 区分 種別 모드 구분 유형'),
  environment: anyOf('env', 'environment umgebung entorno ambiente 環境 환경'),
  /** Loading data, or running anything. */
  loading: anyOf(
    'runs? loads? etl elt cdc dwh? dbt cron exec carga cargas ctl',
    `_load _run runs_ execut ejecu ausfuehr ausfuhr ingest extract import export replicat refresh lineage schedul backup
    increment delta transfer sync ctrl crawl scrap chargement _lade ladung jikko 差分 増分 증분 実行 取込 実績 실행 수행 적재 수집 연계 执行 同步 调度 загруз`,
  ),
  record: anyOf(
    'logs? lg hist his hst hs trn stats?',
    `log_ history histor audit control status state result journal protokoll steuerung estado bitacora track monitor meta rireki ログ 履歴 管理 制御 結果 로그 이력 관리 현황 내역 결과 日志 记录 журнал`,
  ),
  name: anyOf('nm nme nom mei logger', 'name nombre nome naam libelle bezeichnung title label 名 명 이름 имя'),
  /** A time of the connection that wrote the row. */
  connection: anyOf('backend logon xact', 'ログオン'),
  logger: anyOf('', 'logger'),
  id: anyOf(ID_WORDS, `id_ ${ID_STEMS}`),
  /** Who or what ran the job, and how. It repeats as a session's name does, but says nothing of what was run. */
  circumstance: anyOf(
    'by ip svr pid env usr node ver mode kind type tp typ tipo level lvl op rgtr mdfr regr kbn',
    `host server application_name servidor rechner machine worker agent client user usename datname usuario utilisateur benutzer operator owner login version environment
    trigger thread instance priority severity category frequen strategy method commit branch ホスト 端末 サーバ ユーザ 担当 者 서버
    사용자 등록자 수정자 유형 구분 区分 種別 类型`,
  ),
  attempt: anyOf('try tries', 'attempt retry retries intento tentativ versuch リトライ 再試行 試行 재시도 시도 重试'),
  result: anyOf(
    'stat sts stts st sta stus rslt rst res etat stato',
    `status state result outcome estado statut situacao zustand ergebnis kekka jotai joutai jyoutai ステータス 状態 状況 結果 상태 결과 状态 结果 статус результат`,
  ),
  success: anyOf(
    'ok done succ scs passed',
    `success succe sucesso exito correcto erfolg reussi completed finished seiko 成功 成否 正常 完了 성공 정상 완료
    _(proc|prcs|process(ed)?|comp|cmpl|cmptn|end)_(yn|fla?g)_ 처리_?여부 処理済`,
  ),
  error: anyOf(
    'errs? ng erro',
    'error erreur _err fail fehl falha fallo exception sql_?(err|code|state) abend エラー 異常 失敗 오류 에러 실패 错误 异常 失败 ошиб',
  ),
  exitCode: anyOf(
    'rc',
    'exit_?(code|cd|stat|val) ret(urn)?_?(code|cd|val) rtn_?(code|cd) retour retorno codigo_?(de_)?salida ruckgabe 반환 終了_?コード 戻り値 リターン 종료_?코드 리턴 返回码',
  ),
  message: anyOf(
    'msg txt cn cont cntn ctnt rmk info log output stdout stderr reason desc',
    `message msg mensa meldung text content detail remark note comment descri observa trace cause biko naiyo メッセージ 内容 備考 메시지 메세지 내용 비고 信息 消息 备注 сообщ`,
  ),
  rows: anyOf(
    'recs? nb',
    'rows _row record (?<!pipe)lines lignes filas linhas registros zeilen saetze kensu 件数 건수 行数 条数 记录数',
  ),
  count: anyOf('cnt qty qt qtd co num n total', 'count anzahl cantidad 数 수_'),
  written: anyOf(
    'ins out tgt trgt',
    'load writ insert gravad inserid carregad cargad ecrit geschrieben 書込 process affect copied target 出力 登録 処理 적재 처리 입력',
  ),
  bytes: anyOf('', 'bytes file_?size ファイルサイズ バイト 파일_?(크기|사이즈) 바이트'),
  /** Counts of other things than the rows that were loaded. */
  otherCount: anyOf(
    'rej rjct rjt del bad',
    'reject skip warn delet invalid duplic byte size files step task limit expected',
  ),
  start: anyOf(
    'beg bgn bgng st stt str sta s frm fr low lo min ini von first prev previous old',
    'start strt from since desde begin began inici debut inizio anfang kaishi lower 開始 시작 开始 начал',
  ),
  end: anyOf(
    'to thru till ed e hi fin fim fine ate new',
    '(?<![aelmps])end until through hasta bis_ _max finish complet stop high upper termin conclu shuryo syuryo 終了 完了 종료 완료 结束 окончан',
  ),
  /** A bound of the data, and not a time of the run. */
  data: anyOf(
    'win wm etl tgt trgt from to thru min von',
    'since until through desde hasta bis_ _max window period data_(from|to|start|end) range slice partition extract interval watermark cutoff target delta fenster daten 対象 抽出 대상 기준 추출',
  ),
  run: anyOf('run sess exec job at', 'session execution actual started began ended finished completed 実行 실행'),
  period: anyOf(
    'period ds ymd ym yyyymm yyyymmdd basdt stichtag competencia periodo periode',
    `(business|biz|bsns|base|bas|std|stdr|stnd|crtr|logical|as_?of|report|reporting|rpt|data|target|trgt|tgt|partition|snapshot|trade|effective|ref|reference|accounting|posting|value|sales|stat|file|kijun|gyomu|taisho|eigyo)_?(date|day|dt|de|dh|ymdh?|ym|month|hour|bi)_
    (fecha|data|date|dt)_(de_)?(negocio|ref|dados|datos|corte|valeur|arrete) buchungs 業務日 基準日 対象日 対象年月 営業日 計上日 기준일 기준년월 영업일 대상일 业务日期 数据日期`,
  ),
  /** The day that a batch works on, which may be no more than the day on which it runs. */
  batchDay: anyOf(
    '',
    '(proc|process|processing|prcs|batch|btch|etl|job|work|wrk|shori)_?(date|day|dt|de|ymd)_ 処理(年月)?日 作業日 バッチ日 처리일 작업일 배치일 处理日期',
  ),
  watermark: anyOf(
    'hwm lwm lset',
    `wm_ water_?mark high_?water checkpoint cursor bookmark cut_?off corte 締め 마감 marca_?(de_)?agua
    (loaded|extracted|synced|processed)_?(until|through|up_?to|to)_ (last|max).*value
    last_?(successful_|success_)?(load|extract|sync|process|pull|ingest|import|fetch) ultima_?(carga|extra) ウォーターマーク 워터마크
    (最終|前回)_?(取込|連携|抽出|同期) (최종|마지막)_?(적재|추출|수집) 水位`,
  ),
  latest: anyOf('last lst latest', '_max (?<![be])last ultim dernier letzt 最終 前回 최종 마지막 最后 上次'),
  /** When the row itself was written. */
  created: anyOf(
    'ins reg crt cre',
    'creat erstellt angelegt insert logged generated recorded timestamp log_?(time|date|dt) 登録 作成 등록 생성 创建',
  ),
  updated: anyOf('upd mod mdfcn chg', 'updat modif chang heartbeat 更新 수정 변경'),
  /** A time that is planned, and has not been seen. */
  planned: anyOf(
    'due sla eta',
    'next expir deadline valid planned expected scheduled yotei proxim 次回 予定 다음 예정 下次',
  ),
  time: anyOf(
    'at ts tm dt dtm dttm hms hhmmss on',
    'time date datum fecha epoch hora heure zeit 時刻 時間 日時 시각 시간 일시 时间',
  ),
  duration: anyOf(
    'dur took secs? ms',
    'durat durac duree dauer elapsed runtime seconds millis (exec|execution|run)_time 所要 経過 処理時間 소요 수행시간 耗时',
  ),
  next: anyOf('nxt', 'next proxim prochain naechst nachst 次回 다음 차기 下次'),
  /** How often a job runs. */
  interval: anyOf(
    'every cycl',
    'interval frequen freq frecuen cadence cycle periodicid periodicit schedul turnus rhythmus 周期 間隔 頻度 サイクル 주기 간격 频率 间隔',
  ),
  schedule: anyOf('', 'cron schedul run_at'),
  /** The name of a flag that switches a job on, and of one that switches it off. */
  switchedOn:
    /^ (is |job |task )?(is)?(active?|enabled?|activo|ativo|actif|aktiv|use|used|有効|使用|사용|활성|활성화|启用) ?(yn|fla?g|ind|at|フラグ|여부|유무)? ($|[^ -~])/,
  switchedOff:
    /^ (is |job |task )?(is)?(inactive|disabled?|paused?|suspended|retired|del|deleted|削除|삭제|無効|停止|중지|비활성|停用) ?(yn|fla?g|ind|フラグ|여부)? ($|[^ -~])/,
  /** Columns that only tables of business data have. */
  business: anyOf(
    'amt tel (?<!(svr|server|host)\\s)ip',
    'amount price balance salary customer client_id email phone address currency user_agent password product sku invoice 金額 顧客 商品 금액 고객 상품',
  ),
  copy: anyOf('bak bk bkup backup old copy archive archived arch tmp temp', '백업 退避'),
};

const ID_AFFIX = `(${`${ID_STEMS} ${ID_WORDS} fk`
  .split(' ')
  .toSorted((a, b) => b.length - a.length)
  .join('|')})`;
const ID_AFFIXES = [new RegExp(`${ID_AFFIX}$`), new RegExp(`^${ID_AFFIX}`)];

/** What a key is a key of, if its name says that it is one: `job` for `jobno`, `jobnr` or `idjob`. */
export function subjectsOfKey(letters: string): string[] {
  return ID_AFFIXES.flatMap((affix) => (affix.test(letters) && letters.replace(affix, '')) || []);
}

export type NameHint = keyof typeof VOCABULARY;

/** Whether a name, given as `wordsOf` gives it, suggests any of `hints`. */
export const suggests = ({ words }: { words: string }, ...hints: NameHint[]): boolean =>
  hints.some((hint) => VOCABULARY[hint].test(words));
