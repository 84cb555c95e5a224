// Figures as people read them. One that is not known is a dash.

const UNKNOWN = "–";

type Figure = number | null | undefined;

export function count(value: Figure): string {
  return value?.toLocaleString("en", { maximumFractionDigits: 2 }) ?? UNKNOWN;
}

export function bytes(value: Figure): string {
  if (value === null || value === undefined) return UNKNOWN;
  const power = [1, 2, 3, 4].filter((power) => value >= 0.9995 * 1000 ** power).length;
  const digits = power ? Number((value / 1000 ** power).toPrecision(3)) : Math.round(value);
  return `${digits} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function millis(value: Figure): string {
  if (value === null || value === undefined || !Number.isFinite(value)) return UNKNOWN;
  if (value >= 999.5) return `${(value / 1000).toFixed(1)} s`;
  if (value > 0 && value < 0.0005) return "<1 µs";
  if (value > 0 && value < 0.9995) return `${Math.round(value * 1000)} µs`;
  return `${Number(value.toPrecision(3))} ms`;
}

export function duration(seconds: number): string {
  const [minutes, hours, days] = [60, 3600, 86_400].map((unit) => Math.floor(seconds / unit));
  if (days) return `${days} d ${hours! % 24} h`;
  if (hours) return `${hours} h ${minutes! % 60} min`;
  return minutes ? `${minutes} min` : `${Math.floor(seconds)} s`;
}

/** In the browser's time zone, as `2027-01-31 18:05:00`. */
export function moment(time: string | number): string {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? String(time) : date.toLocaleString("sv");
}

export function sentence(text: string): string {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}${/[.!?]$/.test(text) ? "" : "."}`;
}

export function causeOf(error: unknown): string {
  return sentence(error instanceof Error ? error.message : String(error));
}

const ALPHABET = new Intl.Collator("en", { numeric: true });

export function byName(a: { name: string }, b: { name: string }): number {
  return ALPHABET.compare(a.name, b.name);
}
