// A log's settings as choices, each tried against the table before anything is saved.
import { parse } from 'jsonc-parser';
import type { SettingChange } from '../../../config/edit';
import { configSchema, type LogConfig } from '../../../config/schema';
import { changesBetween, textAt, valueAt, withChanges } from '../../../config/values';
import { throwUsageError } from '../../../core/messages/answers';
import { configError, toErrorInfo } from '../../../core/messages/errors';
import { truthyItems } from '../../../core/messages/text';
import type { Run } from '../../../core/model/run';
import type { Database } from '../../../db/database';
import { findJobDateParameters, type JobDateParameter } from '../../../logs/mapping/discover/parameters';
import type { DraftLogSettings } from '../../../logs/mapping/discover/trial';
import { sampleRawRows, type RawRows } from '../../../logs/mapping/raw-rows';
import { tryLogSettings, type LogTrial, type SurroundingConfig } from '../trial';
import { buildCodeFields, presetOf } from './codes';
import { buildColumnFields } from './columns';
import type { FormContext, FormField, FormSection } from './field';
import { listVerdicts, previewRows, readNewestRuns, type RowsPreview, type SessionVerdict } from './preview';
import { buildQuestionFields } from './questions';
import {
  buildBoundsField,
  buildLateAfterFields,
  buildParameterField,
  buildPeriodField,
  buildZoneField,
  describeZoneDoubt,
} from './times';
import { buildWriterField, readWriterFacts, type WriterFacts } from './writer';

export interface LogFormView extends RowsPreview {
  /** Why the settings cannot be saved. */
  problem?: string;
  select?: string;
  sections: FormSection[];
  questions: FormField[];
  /** Absent while the settings do not fit. */
  verdicts?: SessionVerdict[];
  /** The problems of the log as a whole. They do not keep the settings from being saved. */
  notes: string[];
  /** Whether a choice has changed the settings. */
  changed: boolean;
  draft: DraftLogSettings;
  /** What saving writes to the config. */
  changes: SettingChange[];
}

interface SourceFacts {
  sample: RawRows;
  parameters: JobDateParameter[];
}

interface TrialFacts {
  trial: LogTrial;
  runs: Run[];
  writers: WriterFacts;
}

export class LogForm {
  /** Kept apart from the settings, so that they also apply to a config that has been edited in the meantime. */
  private choices: SettingChange[] = [];
  private original: DraftLogSettings = {};
  private proposal: DraftLogSettings | undefined;
  private view: LogFormView | undefined;
  /** Whether a choice has been made since `view` was read. */
  private isOutOfDate = false;
  private source: (SourceFacts & { key: string }) | undefined;

  /** With `propose`, the log is new. Otherwise its settings are those in the config, which may be invalid. */
  constructor(
    readonly name: string,
    private readonly propose?: (database: Database) => Promise<DraftLogSettings>,
  ) {}

  /** Applies a choice. One that the last view did not offer is ignored. */
  choose(id: string, value: string): void {
    // An answer holds whole values, such as a list of codes, so an old one could undo a newer choice.
    const questions = this.isOutOfDate ? [] : (this.view?.questions ?? []);
    const fields = [...questions, ...(this.view?.sections.flatMap((section) => section.fields) ?? [])];
    const field = fields.find((each) => each.id === id);
    const option = field?.options.find((each) => each.value === value);
    if (!field || (field.control !== 'text' && !option)) return;
    if (option?.refusal) throwUsageError(option.refusal);
    const chosen = field.control === 'text' ? value.trim() : value;
    this.choices = [...this.choices, ...field.choose(chosen, withChanges(this.original, ...this.choices))];
    this.isOutOfDate = true;
  }

  discardChoices(): void {
    this.choices = [];
    this.isOutOfDate = true;
  }

  /** Makes the next read sample the table again. */
  forgetRows(): void {
    this.source = undefined;
  }

  /** Tries the settings as they are now. A failure of the trial is the view's `problem`. Calls must not overlap. */
  async read(database: Database, around: SurroundingConfig): Promise<LogFormView> {
    this.proposal ??= await this.propose?.(database);
    const { name, proposal, choices } = this;
    const saved = valueAt(parse(around.text), 'logs', name) as DraftLogSettings | undefined;
    const original = (this.original = proposal ?? saved ?? this.original);
    const chosen = withChanges(original, ...choices);
    const [source, tried] = await Promise.allSettled([
      this.readSource(database, chosen),
      this.try(database, chosen, around),
    ]);
    const { sample, parameters = [] } = source.status === 'fulfilled' ? source.value : {};
    const facts = tried.status === 'fulfilled' ? tried.value : undefined;
    const draft = proposal && facts ? withSettledFacts(chosen, facts) : chosen;
    const context: FormContext = { original, draft, dialect: database.dialect, sample, trial: facts?.trial };
    const sections = buildSections(context, parameters, facts?.writers, !proposal);

    const failure = [tried, source].find((each) => each.status === 'rejected');
    const path = ['logs', name];
    this.isOutOfDate = choices !== this.choices;
    return (this.view = {
      ...previewRows(context, facts?.runs),
      problem: truthyItems([
        proposal && saved && `tidemark.json now has another log named ${name}. Close this page, and connect again.`,
        !proposal && !saved && `tidemark.json has no log named ${name} any more.`,
        failure && toErrorInfo(failure.reason).message,
        facts?.trial.tables.codesMismatch,
        ...sections.flatMap(({ fields }) => fields.map(({ misfit }) => misfit)),
      ])[0],
      select: textAt(draft, 'select') || undefined,
      sections,
      questions: facts?.trial.report.questions.flatMap(buildQuestionFields) ?? [],
      verdicts: facts && listVerdicts(facts.trial.report),
      notes: facts?.trial.report.problems.filter((each) => each !== facts.trial.tables.codesMismatch) ?? [],
      draft,
      changed: changesBetween(original, chosen).length > 0,
      changes: proposal
        ? [{ path, value: { connection: around.connection, ...draft } }]
        : changesBetween(original, draft, path),
    });
  }

  private async try(database: Database, draft: DraftLogSettings, around: SurroundingConfig): Promise<TrialFacts> {
    const trial = await tryLogSettings(database, this.name, draft, around);
    return { trial, runs: await readNewestRuns(trial), writers: await readWriterFacts(trial) };
  }

  private async readSource(database: Database, draft: DraftLogSettings): Promise<SourceFacts> {
    const log = parseSourceKeys(draft);
    const key = JSON.stringify([draft.layout, draft.table, draft.select, draft.parameter]);
    if (this.source?.key === key) return this.source;
    const { layout = 'etl-job-log', table = 'batch_job_execution', select } = log;
    const sample = await sampleRawRows(database, log);
    const parameters = select ? [] : await findJobDateParameters(database, { layout, table });
    this.source = { key, sample, parameters };
    return this.source;
  }
}

/** Only the keys that say where the rows are, so that a fault in another key does not hide the rows. */
function parseSourceKeys({ layout, table, select, parameter }: DraftLogSettings): LogConfig {
  const schema = configSchema.shape.logs.unwrap().valueType;
  const keys = { connection: 'any', layout, table, select };
  const log = schema.safeParse({ ...keys, parameter }).data ?? schema.safeParse(keys).data;
  if (!log) throw configError('The settings do not say which table to read.');
  return log;
}

/** A new log states its writer, and its zone if that is proven, so that neither is asked later. */
function withSettledFacts(draft: DraftLogSettings, { trial, writers }: TrialFacts): DraftLogSettings {
  return {
    ...draft,
    writes: draft.writes ?? (writers.refusals[writers.usual] ? 'never' : writers.usual),
    timeZone: draft.timeZone ?? (describeZoneDoubt(trial) ? undefined : trial.report.clock.zone),
  };
}

function buildSections(
  context: FormContext,
  parameters: JobDateParameter[],
  writers: WriterFacts | undefined,
  isSaved: boolean,
): FormSection[] {
  const { draft, trial } = context;
  const folded = trial !== undefined && presetOf(draft)?.product !== undefined;
  const table: FormField = {
    id: 'table',
    label: 'Table',
    control: 'text',
    value: textAt(draft, 'table'),
    options: [],
    hint: draft.table ? undefined : "The layout's own, unless you name another.",
    choose: (name) => [{ path: ['table'], value: name || undefined }],
  };
  const times = [
    buildZoneField(context),
    buildParameterField(context, parameters),
    buildBoundsField(context),
    buildPeriodField(context),
    ...buildLateAfterFields(context),
  ];
  return [
    {
      title: 'Columns',
      folded,
      fields: truthyItems([isSaved && !draft.select && table, ...buildColumnFields(context)]),
    },
    { title: 'Status codes', folded, fields: buildCodeFields(context) },
    { title: 'Times', fields: truthyItems(times) },
    { title: 'Writer', folded, fields: [buildWriterField(context, writers)] },
  ].filter(({ fields }) => fields.length > 0);
}
