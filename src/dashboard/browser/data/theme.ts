const STORED = "claw-theme";

/** Until the operator chooses, the system does. */
export function restoreTheme(): void {
  document.documentElement.dataset.theme = localStorage.getItem(STORED) ?? "";
}

export function switchTheme(): void {
  const isDark = getComputedStyle(document.documentElement).colorScheme === "dark";
  localStorage.setItem(STORED, isDark ? "light" : "dark");
  restoreTheme();
}
