/** Removes the elements that are selected, in place, and returns them. */
export function extract<T>(list: T[], selected: (element: T) => unknown): T[] {
  const removed: T[] = [];
  let kept = 0;
  for (const element of list) {
    if (selected(element)) removed.push(element);
    else list[kept++] = element;
  }
  list.length = kept;
  return removed;
}

/** Adds an element to a sorted list, behind those of the same rank. It is quickest near the end. */
export function insertSorted<T>(list: T[], element: T, rank: (element: T) => number): void {
  list.splice(list.findLastIndex((other) => rank(other) <= rank(element)) + 1, 0, element);
}

export function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}
