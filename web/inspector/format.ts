export const count = (n: number): string => n.toLocaleString("en-US");
export const percent = (share: number): string => `${Math.round(share * 100)}%`;

const threeDigits = (n: number): string => n.toFixed(n >= 99.95 || n === 0 ? 0 : n >= 9.995 ? 1 : 2);

export const milliseconds = (ms: number): string => `${threeDigits(ms)} ms`;

export function bytes(n: number): string {
  if (n >= 999_500) return `${threeDigits(n / 1e6)} MB`;
  if (n >= 999.5) return `${threeDigits(n / 1e3)} kB`;
  return `${n > 0 && n < 9.95 ? n.toFixed(1) : Math.round(n)} B`;
}

export const rate = (bytesPerSecond: number): string => `${bytes(bytesPerSecond)}/s`;

export function duration(seconds: number): string {
  const s = Math.max(Math.floor(seconds), 0);
  if (s < 120) return `${s} s`;
  return s < 7200 ? `${Math.floor(s / 60)} min` : `${Math.floor(s / 3600)} h`;
}

export const age = (started: string): string => duration((Date.now() - Date.parse(started)) / 1000);

/** Returns a class's name without its package. */
export const short = (name: string): string => name.slice(name.lastIndexOf(".") + 1);
