// Generated from tfrwidget/_protocol and the handlers by `make bundle`. Do not edit.

export type Bytes = Uint8Array<ArrayBuffer>;

/** Where a record is. Unlike its number, this is known without counting the earlier files. */
export type Address = [part: number, ordinal: number];

/** Another type that a value fits, as `read_as` spells it, and how the value then looks. */
export type Alternative = {
  text: string;
  cell: VacantCell | TextCell | SparkCell | PictureCell;
};

export type Alternatives = {
  alternatives: Alternative[];
};

/** Every position is an offset in the file. */
export type AnnotatedBytes = {
  page: number;
  pages: number;
  pageBytes: number;
  /** Where page 0 starts. */
  first: number;
  start: number;
  data: Bytes;
  nodes: ByteNode[];
  checksums: ChecksumPair[];
};

/** The findings about a pasted error or spec. */
export type Answer = {
  kind: "error" | "spec" | null;
  /** Empty for a spec that was given as objects. */
  text: string;
  findings: FindingCard[];
  covers: number;
  /** The parts of the text that the answer says nothing about. */
  unchecked: string[];
};

/** One way in which a feature is compared, such as by its values or by its lengths. */
export type AspectChoice = {
  place: number;
  noun: string;
  distance: number;
  differs: boolean;
};

export type AspectDetail = {
  aspects: AspectChoice[];
  /** Of the aspect that the chart and the figures show. */
  place: number;
  chart: Overlaid | null;
  measure: string;
  figures: [string, string, string][];
  remarks: string[];
};

export type AudioPreview = {
  x: Bytes;
  series: Bytes[];
  marks: number[];
  isReduced: boolean;
  style: "lines" | "stems";
  length: number;
  summary: string;
  spectrogram: Bytes;
  rate: number;
  isRateStored: boolean;
  isRateKnown: boolean;
  clips: number;
};

/** A record that keeps a batch from stacking: its place in the batch, and its type. */
export type BatchBreak = {
  at: number;
  form: string;
};

export type BatchOutcome = {
  /** Empty if `batch` fails. */
  shape: string;
  breaks: BatchBreak[];
  padded: Padding | null;
  /** Why padding cannot help. */
  refusal: string;
};

export type BatchPreview = {
  number: number;
  batches: number;
  isExact: boolean;
  records: BatchedRecord[];
  features: BatchedFeature[];
  featureCount: number;
  brokenCount: number;
};

export type BatchVerdict = {
  /** The number of the first batch that cannot be stacked. */
  failing: number | null;
  verdict: string;
  coverage: Coverage;
};

export type BatchedFeature = {
  shape: string;
  breaks: BatchBreak[];
  padded: Padding | null;
  refusal: string;
  column: string;
  name: string;
};

export type BatchedRecord = {
  address: Address;
  label: string;
};

export type Box = {
  /** Left, top, right and bottom, as fractions of the picture. */
  at: [number, number, number, number];
  name: string;
  colour: string;
};

export type ByteNode = {
  depth: number;
  start: number;
  end: number;
  name: string;
  text: string;
  /** The bytes that are the node's own, and not those of a deeper node. */
  spans: Span[];
};

export type BytePage = {
  page: number;
  pages: number;
  pageBytes: number;
  first: number;
  start: number;
  data: Bytes;
  nodes: ByteNode[];
  checksums: ChecksumPair[];
  file: string;
  isUnpacked: boolean;
};

export type Card = FeatureCard | ValuesCard | TableCard | CurvesCard;

export type Cell = VacantCell | TextCell | SparkCell | PictureCell;

/** The one message that is no reply. The cell may have changed the files. */
export type CellEnded = {
  event: "cell-ended";
};

export type CellExtras = {
  /** How many values the cell stands for. */
  count?: number;
  /** Shown under a tile of the gallery. */
  caption?: string;
};

export type Chart = {
  /** The term that a click filters on. With none, the chart is only to look at. */
  subject: string;
  bars: ChartBar[];
  ends: [string, string];
  /** The one value, if every value scanned is the same. */
  constant?: string;
};

export type ChartBar = {
  count: number;
  label: string;
  equals?: string;
  from?: string;
  to?: string;
};

/** For the headings of the table. */
export type Charts = {
  charts: ([string, Chart | null])[];
  /** Column, share present and share missing, for the columns that some records lack. */
  presence: [string, string, string][];
};

export type ChecksumPair = {
  of: string;
  stored: string;
  computed: string;
};

export type Column = {
  /** What requests call the column. */
  id: string;
  name: string;
  /** The name as a filter spells it. */
  quoted: string;
  isList: boolean;
  type: string;
  description: string;
  isNumber: boolean;
  isPicture: boolean;
  isTall: boolean;
  sortsBy: SortBy;
};

export type ColumnStatistics = {
  /** Why the column is read as it is. */
  reason: string;
  covers: number;
  decoding: Coverage | null;
  failure?: string;
  charts: TitledChart[];
  sections: Section[];
};

export type CompareDetail = {
  aspects: AspectChoice[];
  place: number;
  chart: Overlaid | null;
  measure: string;
  figures: [string, string, string][];
  remarks: string[];
  name: string;
  records: [ExampleRecord | null, ExampleRecord | null];
  lines: CompareLine[];
};

export type CompareLine = {
  name: string;
  cells: [VacantCell | TextCell | SparkCell | PictureCell | null, VacantCell | TextCell | SparkCell | PictureCell | null];
};

export type ComparePhase = "working" | "paused" | "resting" | "complete";

export type CompareRow = {
  id: string;
  name: string;
  /** Empty where the side lacks the feature. */
  types: [string, string];
  /** The share of records that have the feature, unless that is all or none. */
  present: [string, string];
  subject: string;
  chart: Overlaid | null;
  distance: number | null;
  measure: string;
  severity: Severity | null;
  remarks: string[];
};

export type CompareRows = {
  start: number;
  total: number;
  rows: CompareRow[];
};

export type CompareState = {
  state: "working" | "paused" | "resting" | "complete";
  progress: number;
  total: number;
  isExact: boolean;
  summary: CompareSummary | null;
};

export type CompareSummary = {
  names: [string, string];
  counts: [number, number];
  verdict: string;
  /** Sentences on what the sides share, and whether each is a finding. */
  sharing: [string, boolean][];
};

export type CopyButton = {
  label: string;
  text: string;
};

/** How far the job behind a panel has got. While it is working, each request moves it on. */
export type Coverage = {
  text: string;
  isComplete: boolean;
  isWorking: boolean;
  progress: number;
};

export type Crop = {
  address: Address;
  /** The record's label. */
  record: string;
  column: string;
  frame: number;
  /** The place of the box among those of that frame. */
  box: number;
  name: string;
  size: string;
  cell: VacantCell | TextCell | SparkCell | PictureCell;
};

export type CropOrder = "by class" | "smallest" | "largest" | "widest" | "tallest";

export type Crops = {
  crops: Crop[];
};

export type Curve = {
  x: Bytes;
  series: Bytes[];
  marks: number[];
  isReduced: boolean;
  tag: string;
  last: string;
};

/** The scalars of a TensorBoard log. */
export type Curves = {
  curves: Curve[];
  isDone: boolean;
  /** The number of events read, or 0 if that is all of them. */
  covers: number;
};

export type CurvesCard = {
  curves: Curve[];
  isDone: boolean;
  covers: number;
  kind: "curves";
  tag: string;
};

export type Diagnosis = {
  findings: FindingCard[];
  count: number;
  /** The number of records scanned. */
  covers: number;
  isFinal: boolean;
  /** Whether a second pass is under way, which goes on only while it is asked for. */
  isWorking: boolean;
};

/** The result of a request that only changes something. */
export type Empty = Record<string, never>;

export type ExampleRecord = {
  label: string;
  address: Address;
  /** Whether it is a record of the dataset that was given as `compare`. */
  isOther: boolean;
};

export type Failure = {
  text: string;
  /** The characters of the filter that are at fault. */
  span?: [number, number];
  /** What to put in their place. */
  suggestion?: string;
  /** Whether the files have changed or the kernel is gone, so that asking again cannot help. */
  isStale?: boolean;
};

/** What becomes of a record. */
export type Fate = "passes" | "fails" | "wrong" | "left out" | "";

export type FeatureCard = {
  kind: "feature";
  column: string;
  name: string;
  type: string;
  /** The best comes first. */
  views: View[];
  view?: View;
  preview?: RasterPreview | LinesPreview | AudioPreview | VideoPreview | PointsPreview | TokensPreview | TextPreview | TreeLevel | ListingPreview;
  error?: string | null;
  /** The type as it is written in `read_as`. */
  readAs: string;
  canReadAs: boolean;
  isChosen?: boolean;
  isGuess?: boolean;
  reason?: string;
  description?: string;
  /** The size of the first axis if that counts steps, and so follows the scrubber; else 0. */
  steps?: number;
  /** Whether it is a video, or has a picture for each step. */
  isCamera?: boolean;
};

export type FindingBar = {
  label: string;
  amount: number;
  text: string;
  tone: Tone;
};

export type FindingCard = {
  id: string;
  severity: Severity;
  title: string;
  detail: string;
  fix: string;
  snippet: string;
  /** The line of Python that writes a copy without this fault, if there is one. */
  repair: string;
  bars: FindingBar[];
  columns: string[];
  /** How many are at fault. */
  records: number;
  /** In the pasted code. */
  line: number | null;
  place: Place | null;
  /** A usual record and an odd one. */
  pair: [Address, Address] | null;
};

/** What is shown before the kernel answers anything. A part that failed or was slow is null. */
export type FirstPaint = {
  diagnosis: Diagnosis | null;
  answer: Answer | null;
  marks: Marks | null;
  filter: string;
  columns: string[];
  rows: Page | null;
  record: RecordDetail | null;
  /** Null if the view has no pipeline. */
  pipeline: PipelinePaint | null;
  charts: Charts;
  overview: Overview;
  status: Status;
};

export type Flow = {
  /** Each after those that feed it. The model, if there is one, is last. */
  stages: FlowStage[];
  /** Errors first, and then in the order of the stages. Empty until the trace is done. */
  findings: FlowFinding[];
  isDone: boolean;
  opensAt: number;
  offers: TypeOffer[];
  unchecked: string[];
  coverage: Coverage;
};

export type FlowFinding = {
  card: FindingCard;
  stage: number;
  raises: boolean;
  error: string;
};

/** One tensor of a stage's elements, over all the records traced; or an input of the model. */
export type FlowOutput = {
  dtype: string;
  sizes: string[] | null;
  name: string;
  /** The axes that the next stage fails on. */
  oddAxes: number[];
  declared: string;
  range: string;
  /** The commonest real shapes, each with its number of records. */
  shapes: [string, number][];
};

export type FlowStage = {
  name: string;
  arguments: string;
  role: StageRole;
  inputs: number[];
  outputs: FlowOutput[];
  /** How many came through. Null if that is not known. */
  records: number | null;
  note: string;
};

export type Found = {
  address: Address;
};

export type Framework = "tensorflow" | "pytorch" | "grain";

export type LargePicture = {
  title: string;
  view: TensorView;
};

export type Legend = {
  /** Colours with a meaning of their own, such as NaN or padding. */
  marks: LegendMark[];
  ends?: [string, string];
  ramp?: string[];
  isBlank?: boolean;
};

export type LegendMark = {
  text: string;
  colour: string;
};

/** `x` and each series are float64. */
export type Line = {
  x: Bytes;
  series: Bytes[];
  /** Where a value is NaN or infinite. */
  marks: number[];
  isReduced: boolean;
};

export type LineChange = {
  old: string;
  new: string;
};

export type LinesPreview = {
  x: Bytes;
  series: Bytes[];
  marks: number[];
  isReduced: boolean;
  style: "lines" | "stems";
  length: number;
  summary: string;
};

export type ListState = {
  total: number;
  isExact: boolean;
  /** What the kernel is still doing to complete the list, if anything. */
  doing: string;
  progress: number;
  /** A name in the filter that no record has had so far. */
  hint: Failure | null;
};

export type ListedFinding = {
  id: string;
  /** Grows with the scan, and then the list is another. */
  records: number;
};

export type ListingPreview = {
  axes: number[];
  index: number[];
  /** The position at which each line starts, and its text. */
  lines: [string, string][];
  pages: number;
  /** Given where each line is a step. */
  stepsAPage?: number;
};

export type Location = {
  /** Null if the list is empty. */
  address: Address | null;
  /** Null if the record is not among the rows listed. */
  row: number | null;
  /** False if the user stopped the filter or the sort before it could tell. */
  isKnown: boolean;
  list: ListState;
};

export type Marks = {
  /** Record, column, severity and reason. The column is "" where the whole record is at fault. */
  marks: [Address, string, Severity, string][];
};

export type MediaPage = {
  data: Bytes;
  pages: number;
};

export type NamedTensors = {
  name: string;
  /** One for each record that is shown. */
  views: (TensorView | null)[];
};

export type ObjectClass = {
  /** What a request calls the class; null if it has no boxes. */
  number: number | null;
  id: string;
  name: string;
  /** The label map's name, where the records have another. */
  listedAs: string;
  colour: string;
  boxes: number;
  images: number;
  small: string;
  size: string;
};

/** `charts`, `boxes` and `crops` are of the chosen class, or of all. */
export type ObjectSummary = {
  facts: string[];
  coverage: Coverage;
  classes: ObjectClass[];
  unlisted: number;
  charts: TitledChart[];
  boxes: number;
  crops: number;
};

/** How a record came to be selected, which decides what happens when the list changes. */
export type Origin = "default" | "picked" | "named";

/** Exactly one of the three. `pending` means that time ran out, and asking again goes on. */
export type Outcome<T = unknown> = {
  result?: T;
  error?: Failure;
  pending?: Progress;
};

/** Two distributions on the same bars. */
export type Overlaid = {
  labels: string[];
  shares: [number[], number[]];
  ends: [string, string];
  /** Whether a bar is a range of numbers, and not one value. */
  isBinned: boolean;
};

/** What is drawn over a picture. */
export type Overlays = {
  boxes?: Box[];
  keypoints?: [number, number][];
  /** A see-through PNG. */
  masks?: Bytes;
};

export type Overview = {
  title: string;
  facts: string[];
  scopes: Scope[];
  columns: Column[];
  banners: FindingCard[];
  hasMoreKeys: boolean;
  hasBoxes: boolean;
  /** The title of the dataset that was given as `compare`. */
  other: string | null;
};

/** A message as JSON, in which `{"$": n}` stands for buffer n. */
export type Packed = {
  body: unknown;
  buffers: Bytes[];
};

/** What `padded_batch` gives. The sizes are along the first one or two axes that vary. */
export type Padding = {
  shape: string;
  share: string;
  padding: string;
  full: number[];
  sizes: number[][];
};

export type PaddingRun = {
  start: number;
  /** How many values it has. */
  padding: number;
  /** The name or id that they all have, if they are alike. */
  filler: string;
};

export type Page = {
  start: number;
  rows: Row[];
  list: ListState;
};

/** What is compared. */
export type Pair = {
  /** Each is a scope's id, "" for the whole dataset, "other", or "matches" with "rest". */
  sides: [string, string];
  /** What divides the matches from the rest. Null for any other pair. */
  query: Query | null;
};

export type PairSide = {
  label: string;
  cell: VacantCell | TextCell | SparkCell | PictureCell;
  /** The type that the value is drawn in, if it does not fit its column's. */
  readAs: string;
};

export type PictureCell = {
  count?: number;
  caption?: string;
  boxes?: Box[];
  keypoints?: [number, number][];
  masks?: Bytes;
  type: "picture";
  image: Bytes;
  /** Width divided by height. */
  aspect: number;
};

/** What the tab shows before the kernel answers. A part that failed is null. */
export type PipelinePaint = {
  flow: Flow | null;
  detail: StageDetail | null;
};

/** An offset in one file, after decompression. */
export type Place = {
  part: number;
  offset: number;
};

export type PointLayer = {
  name: string;
  count: number;
  /** float32, relative to the first two bounds. */
  xy: Bytes;
};

export type PointsPreview = {
  layers: PointLayer[];
  bounds: [number, number, number, number];
  /** Where each point is a step: all of them in order, as `xy` has them. */
  path?: Bytes;
  isReduced: boolean;
};

export type Preview = RasterPreview | LinesPreview | AudioPreview | VideoPreview | PointsPreview | TokensPreview | TextPreview | TreeLevel | ListingPreview;

/** Which part of a value the user wants to see, and how. */
export type PreviewOptions = {
  /** With none, the view that suits the value best. */
  view?: View | null;
  /** Positions along the leading axes; or, in a tree, the path to a node. */
  axes?: number[];
  /** -1 shows the channels together. */
  channel?: number;
  /** Left, top, right and bottom; or the first and last position of a line. */
  region?: number[] | null;
  page?: number;
};

/** The preview that each View gives. */
export type Previews = {
  image: RasterPreview;
  lines: LinesPreview;
  audio: AudioPreview;
  video: VideoPreview;
  points: PointsPreview;
  tokens: TokensPreview;
  text: TextPreview;
  tree: TreeLevel;
  numbers: ListingPreview;
  hex: ListingPreview;
};

export type Progress = {
  doing: string;
  progress: number;
};

/** Which records are listed, and in which order. */
export type Query = {
  /** The id of a split or a file. Empty for the whole dataset. */
  scope: string;
  filter: string;
  sort: Sort | null;
  /** Narrows the list to the records at fault, in place of a scope. */
  finding?: ListedFinding;
  /** Narrows it to the marked records instead. It is the `marksVersion` of the status. */
  marked?: number;
};

export type RasterPreview = {
  boxes?: Box[];
  keypoints?: [number, number][];
  masks?: Bytes;
  axes: number[];
  index: number[];
  image: Bytes;
  region: [number, number, number, number];
  width: number;
  height: number;
  /** Whether each value of the region has a pixel of its own, without loss. */
  isExact: boolean;
  isPicture: boolean;
  stepsAcross: boolean;
  channels: number;
  channel: number;
  legend: Legend;
};

export type ReaderCode = {
  text: string;
  /** Which records the code reads. */
  summary: string;
};

export type RecordDetail = {
  address: Address;
  label: string;
  facts: string[];
  isIntact: boolean;
  steps: number;
  stepName: string;
  cards: (FeatureCard | ValuesCard | TableCard | CurvesCard)[];
};

export type RecordPair = {
  sides: PairSide[];
};

export type Reply<T = unknown> = {
  result?: T;
  error?: Failure;
  pending?: Progress;
  rid: string;
  status: Status;
};

export type Request = {
  /** Names the request in its reply. */
  rid: string;
  op: string;
  args: Record<string, unknown>;
  /** Whether it is about the dataset that was given as `compare`. */
  isOther?: boolean;
};

export type Restored = {
  /** The source of the front end. */
  bundle: string;
  firstPaint: FirstPaint;
};

export type Row = {
  address: Address;
  label: string;
  /** False while the label is a file and an ordinal, as earlier files are uncounted. */
  isNumbered: boolean;
  isIntact: boolean;
  cells: (VacantCell | TextCell | SparkCell | PictureCell)[];
  /** Why there are no cells. */
  note?: string;
};

/** A split or a file that the table can be narrowed to. */
export type Scope = {
  id: string;
  name: string;
  isSplit: boolean;
};

/** A small table of figures. */
export type Section = {
  title: string;
  head?: string[];
  rows: string[][];
  note?: string;
  copies?: CopyButton[];
};

export type Selected = {
  address: Address | null;
  origin: Origin;
};

/** How bad a fault is, the worst first. */
export type Severity = "error" | "warning" | "note";

export type ShownRecord = {
  address: Address;
  label: string;
  fate: Fate;
  previous: Address | null;
  /** Its neighbours among the records at fault if it is one of them, else in the files. */
  next: Address | null;
};

/** A preview of one slice of a value. */
export type Sliced = {
  /** The sizes of the leading axes that the user can move along. */
  axes: number[];
  /** The position shown on each. */
  index: number[];
};

export type Sort = {
  column: string;
  descending: boolean;
};

export type SortBy = "number" | "text" | "length" | "size";

/** Lines that follow each other in one file or cell. */
export type SourceBlock = {
  /** Empty for a notebook's cell. */
  file: string;
  rows: SourceRow[];
};

export type SourceLine = {
  number: number;
  text: string;
  isAtFault: boolean;
};

/** A statement, or a line between statements. */
export type SourceRow = {
  lines: SourceLine[];
  /** How often it ran for a record. The tensors are those of the last time. */
  runs: number;
  tensors: NamedTensors[];
  /** What it raised for each record, or "". */
  errors: string[];
  change: LineChange | null;
};

export type Span = [start: number, end: number, role: "length" | "checksum" | "tag" | "size" | "name" | "value" | "damage" | "other", note: string];

export type SparkCell = {
  count?: number;
  caption?: string;
  type: "spark";
  /** The heights of each line, from 0 to 100. */
  series: number[][];
};

export type StageDetail = {
  /** The record in question is last, and one to hold it against may come before. */
  records: ShownRecord[];
  /** Whose lines `blocks` has: the stage's own, or else those of the nearest before it. */
  sourceStage: number | null;
  blocks: SourceBlock[];
  /** Whose tensors `outputs` has. It is the stage before, where this one has none to show. */
  outputStage: number;
  outputs: NamedTensors[];
  notes: string[];
  pictures: LargePicture[];
  /** One for each stage. */
  glimpses: StageGlimpse[];
};

/** What one record looks like as it leaves a stage. */
export type StageGlimpse = {
  picture: VacantCell | TextCell | SparkCell | PictureCell | null;
  /** Each output's name, and the stored feature that it is made from. */
  features: [string, string][];
};

/** How a stage is drawn. */
export type StageRole = "files" | "step" | "batch" | "passive" | "untraced" | "model";

/** Sent with every reply. */
export type Status = {
  /** Changes when the overview does. */
  overviewVersion: string;
  /** Changes when what was fetched is outdated: by a new type, a reload or a renumbering. */
  dataVersion: string;
  /** Rises when the marked records change. */
  marksVersion: number;
  /** How a file differs from the one that was opened, if that has been noticed. */
  fileChange: string;
  records: number;
  /** Whether `records` is a count, and not an estimate. */
  isExact: boolean;
  numberedParts: number;
  scanned: number;
  isScanned: boolean;
  /** Whether there is no background work to ask for. */
  isResting: boolean;
  isPaused: boolean;
  /** Whether jobs rest after so many bytes, as they do until "Scan all". */
  hasBudget: boolean;
};

/** A row for each object of a picture, or each item of a ranking. */
export type TableCard = {
  kind: "table";
  name: "items" | "objects";
  timed: boolean;
  count: number;
  columns: TableColumn[];
};

export type TableColumn = {
  column: string;
  name: string;
  label: string;
  texts: string[];
  isNumeric: boolean;
};

export type TensorType = {
  dtype: string;
  /** One for each axis, such as "3", "3–4" or "?". Null if the rank is unknown or varies. */
  sizes: string[] | null;
};

export type TensorView = {
  dtype: string;
  sizes: string[] | null;
  range: string;
  /** Of a batch, its first item. */
  cell: VacantCell | TextCell | SparkCell | PictureCell;
};

export type Text = {
  text: string;
};

export type TextCell = {
  count?: number;
  caption?: string;
  type: "number" | "numbers" | "text" | "code" | "error";
  text: string;
  note?: string;
  /** The text as the tokens of each document, if it is that of ids. */
  tokens?: Token[][];
};

export type TextPage = {
  text: string;
  pages: number;
};

export type TextPreview = {
  /** Each text on this page, after its position in the list, or its step in a feature list. */
  items: [number, string][];
  pages: number;
  /** The position at which each page begins. */
  pageStarts: number[];
  count: number;
};

export type TitledChart = {
  title: string;
  chart: Chart;
  note?: string;
};

export type Token = {
  id: string;
  /** What it adds to the running text, if there is a vocabulary. Empty for part of a character. */
  text?: string;
  /** As the vocabulary spells it, where that differs. */
  name?: string;
  /** A marker such as `</s>` or a class name; or an id that the vocabulary lacks. */
  mark?: "special" | "unknown";
  isIgnored?: boolean;
  /** As a packed row stores it. */
  position?: string;
};

/** The part of a document that is on the page. */
export type TokenRun = {
  /** From 1, in a packed row; else 0. */
  number: number;
  start: number;
  /** Of the whole document. */
  length: number;
  tokens: Token[];
  /** If the tokens are targets, the input from which each is predicted. */
  inputs?: Token[];
};

export type TokensPreview = {
  axes: number[];
  index: number[];
  runs: (TokenRun | PaddingRun)[];
  pages: number;
  /** Without the padding. */
  length: number;
  padded: number;
  ignored: number;
  /** 0 if the row is not packed. */
  documents: number;
  /** The feature that the runs' inputs come from. */
  inputs: string;
};

/** What a bar stands for, which decides its colour. */
export type Tone = "asked" | "usual" | "odd";

/** The attributes of `TFRView` that the kernel and the front end keep equal. */
export type Traits = {
  selected: number;
  filter: string;
  height: number;
  marked: number[];
  _selection: Selected;
  _first_paint: Packed;
};

export type TreeLevel = {
  nodes: TreeNode[];
  more: boolean;
};

export type TreeNode = {
  label: string;
  text: string;
  opens: boolean;
  inside?: TreeLevel;
};

/** A type that the pipeline gives a feature, where the view has only a guess. */
export type TypeOffer = {
  column: string;
  name: string;
  readAs: string;
};

export type Vacancy = "absent" | "kindless" | "empty" | "blank";

export type VacantCell = {
  count?: number;
  caption?: string;
  type: "absent" | "kindless" | "empty" | "blank";
};

/** It has a cell, or else a text for each step. */
export type ValueEntry = {
  column: string;
  name: string;
  cell?: VacantCell | TextCell | SparkCell | PictureCell;
  steps?: string[];
};

/** The values that are short enough to share a card. */
export type ValuesCard = {
  kind: "values";
  entries: ValueEntry[];
};

export type VideoPreview = {
  mime: string;
  clips: number;
};

/** A way to preview a value. */
export type View = "image" | "lines" | "audio" | "video" | "points" | "tokens" | "text" | "tree" | "numbers" | "hex";

/** What the user can do to background work. */
export type WorkAction = "stop" | "resume" | "all";

export const FILTER_FUNCTIONS = ["len", "nbytes", "missing", "min", "max", "sum", "mean", "std", "diff", "any", "all", "abs", "shape", "isnan", "contains", "text"];

export type Requests = {
  /** A negative number counts from the end. */
  address: {
    args: {
      number: number;
    };
    result: Found;
  };
  alternatives: {
    args: {
      address: Address;
      column: string;
    };
    result: Alternatives;
  };
  /** `text` is a new error or spec, or "" for none. Without it, the present one is answered. */
  answer: {
    args: {
      text?: string | null;
    };
    result: Answer;
  };
  /** Batch `number` of the rows listed, or the last one if there are fewer. */
  batch: {
    args: {
      query: Query;
      size: number;
      number: number;
    };
    result: BatchPreview;
  };
  /** Whether every batch of the rows listed can be stacked. */
  batchCheck: {
    args: {
      query: Query;
      size: number;
    };
    result: BatchVerdict;
  };
  /** A page of the bytes of a record, or else of those around a place of damage. */
  bytes: {
    args: {
      page: number;
      address?: Address | null;
      place?: Place | null;
    };
    result: BytePage;
  };
  /** `trial` is a type that is being entered, and applies to this request only. */
  card: {
    args: {
      address: Address;
      column: string;
      options: PreviewOptions;
      trial?: string | null;
    };
    result: FeatureCard;
  };
  charts: {
    args: {
      columns: string[];
    };
    result: Charts;
  };
  /** Looks at every file, where other requests look at a few. The status tells of a change. */
  checkFiles: {
    args: Record<string, never>;
    result: Empty;
  };
  /** Applies a type to the column, on both sides of a comparison. No text undoes the choice. */
  choose: {
    args: {
      column: string;
      text: string;
    };
    result: Empty;
  };
  /** The argument of `open` that makes the same choices. */
  chosen: {
    args: Record<string, never>;
    result: Text;
  };
  /** A reader of the rows listed. */
  code: {
    args: {
      framework: "tensorflow" | "pytorch" | "grain";
      query: Query;
    };
    result: ReaderCode;
  };
  /** One slice of the work, and how far it has got. */
  compare: {
    args: {
      pair: Pair;
      action?: WorkAction | null;
    };
    result: CompareState;
  };
  /** Each `turn` gives another pair of records. */
  compareDetail: {
    args: {
      pair: Pair;
      column: string;
      aspect: number | null;
      turn: number;
    };
    result: CompareDetail;
  };
  /** Rows are drawn once, and as many at a time as fit in a slice. */
  compareRows: {
    args: {
      pair: Pair;
      search: string;
      start: number;
      count: number;
    };
    result: CompareRows;
  };
  copy: {
    args: {
      address: Address;
      column: string;
      options: PreviewOptions;
      trial?: string | null;
    };
    result: TextPage;
  };
  /** As many as one slice can draw; the front end asks again for the rest. */
  crops: {
    args: {
      query: Query;
      chosen: number | null;
      order: CropOrder;
      start: number;
      count: number;
    };
    result: Crops;
  };
  curves: {
    args: Record<string, never>;
    result: Curves;
  };
  diagnosis: {
    args: Record<string, never>;
    result: Diagnosis;
  };
  /** Gives the trace one slice of time, and says what it has found so far. */
  flow: {
    args: Record<string, never>;
    result: Flow;
  };
  /** Gives the query's filter or sort one slice of time, and says how far it has got. */
  list: {
    args: {
      query: Query;
    };
    result: ListState;
  };
  /** The record that is to be selected in this list, by the rule of `Origin`, and its row. */
  locate: {
    args: {
      query: Query;
      selected: Selected;
    };
    result: Location;
  };
  /** Marks these records, or takes their marks off. */
  mark: {
    args: {
      addresses: Address[];
      marked: boolean;
    };
    result: Empty;
  };
  /** The records of a range of the Objects tab's crops. */
  markCrops: {
    args: {
      query: Query;
      chosen: number | null;
      order: CropOrder;
      start: number;
      stop: number;
      marked: boolean;
    };
    result: Empty;
  };
  markRows: {
    args: {
      query: Query;
      start: number;
      stop: number;
      marked: boolean;
    };
    result: Empty;
  };
  /** What is wrong in these records. */
  marks: {
    args: {
      addresses: Address[];
    };
    result: Marks;
  };
  media: {
    args: {
      address: Address;
      column: string;
      options: PreviewOptions;
      trial?: string | null;
    };
    result: MediaPage;
  };
  /** `chosen` is the class that the charts are of. */
  objects: {
    args: {
      query: Query;
      chosen?: number | null;
    };
    result: ObjectSummary;
  };
  overview: {
    args: Record<string, never>;
    result: Overview;
  };
  /** One feature of each record. A value that does not fit is drawn in a type that does. */
  pair: {
    args: {
      column: string;
      addresses: Address[];
    };
    result: RecordPair;
  };
  /** The exact value at a position of a line, or at a column and a row of a picture. */
  probe: {
    args: {
      address: Address;
      column: string;
      options: PreviewOptions;
      at: number[];
      trial?: string | null;
    };
    result: Text;
  };
  /** The first cards come drawn. `views` are the previews that the user chose for columns. */
  record: {
    args: {
      address: Address;
      views: [string, View][];
    };
    result: RecordDetail;
  };
  reload: {
    args: Record<string, never>;
    result: Empty;
  };
  /** What the loader needs to show the view. */
  restore: {
    args: Record<string, never>;
    result: Restored;
  };
  /** The record in a row. For -1, or a row past the end, it is the last. */
  rowAt: {
    args: {
      query: Query;
      row: number;
    };
    result: Location;
  };
  /** `side` is the size of thumbnails. */
  rows: {
    args: {
      query: Query;
      start: number;
      count: number;
      columns: string[];
      side: number;
    };
    result: Page;
  };
  /** By default, `record` is the first at fault in the finding, and `other` one that is not. */
  stage: {
    args: {
      stage: number;
      finding: string;
      record: Address | null;
      other: Address | null;
    };
    result: StageDetail;
  };
  statistics: {
    args: {
      column: string;
    };
    result: ColumnStatistics;
  };
  /** Like "rows", for one column of pictures. */
  tiles: {
    args: {
      query: Query;
      start: number;
      count: number;
      columns: string[];
      side: number;
    };
    result: Page;
  };
  /** One slice of the counting, or else of the scan behind the charts and findings. */
  work: {
    args: {
      action?: WorkAction | null;
    };
    result: Empty;
  };
};
