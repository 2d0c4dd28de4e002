// The members of the service's responses that the page uses. Only the type checker reads this file.

type Point = [x: number, y: number];
type Size = { width: number; height: number };
type Box = Size & { x: number; y: number };
/** `picture` is a reduced image as a data URL; the size is that of the full image, in which boxes are given. */
type Preview = Size & { picture: string };

interface Problem {
  code?: string;
  detail?: string;
  other_name?: string;
  boxes?: Box[];
  field?: string;
}

interface DigitResult {
  digit: number | null;
  guess: number | null;
  reason: string | null;
  confidence: number;
  votes: Record<string, number>;
  neighbors: { id: number; label: number; distance: number; source: string }[];
  box: Box | null;
  tile: string;
}

interface NumberResult {
  guess: string | null;
  value: number | null;
  reason: string | null;
  confidence: number;
  digits: DigitResult[];
}

interface FaceResult {
  gallery: string;
  identity: string | null;
  reason: string | null;
  confidence: number;
  distance: number;
  threshold: number;
  classes: { identity: string; distance: number }[];
  neighbors: { id: number; identity: string; distance: number }[];
  box: Box;
}

/** A face of a photo, or a person of a burst of frames, as the page shows it. */
interface DisplayedFace {
  box: Box;
  identity: string | null;
  reason: string | null;
  confidence: number;
  /** The frame that `box` is in. */
  file: File;
  frameCount?: number;
  evidence?: FaceResult;
}

interface GallerySummary {
  name: string;
  features: "photo" | "classic";
  people: number;
}

interface Person {
  name: string;
  faces: number[];
}

interface Audit {
  doubles: { names: [string, string]; faces: number[][] }[];
  misfiled: { face: number; name: string; looks_like: string | null }[];
  poor: { face: number; name: string }[];
}

interface TemplateField {
  name: string;
  type: string;
  box: Box;
  cells?: number;
  min?: number;
  max?: number;
  length?: number;
  decimal?: string;
  choices?: string[];
}

interface SumCheck {
  sum: string[];
  equals: string;
}

interface FormLayout {
  fields: TemplateField[];
  checks: SumCheck[];
}

interface Template extends FormLayout {
  version: number;
  image: string;
}

interface SequencePerson {
  identity: string | null;
  reason: string | null;
  confidence: number;
  frame_count: number;
  best_frame: number;
  box: Box;
}

interface FaceEmbedding {
  /** From the left, counting from 1. */
  position: number;
  box: Box;
  /** Set if the face is too poor to use. */
  reason: string | null;
  crop: string;
  embedding: number[];
}

interface AttendanceRow {
  name: string | null;
  status: "present" | "absent" | "unidentified";
  reason: string | null;
  file_index: number | null;
  face: number | null;
  box: Box | null;
}

interface Attendance {
  rows: AttendanceRow[];
  photos: { faces: FaceResult[]; error: string | null }[];
}
