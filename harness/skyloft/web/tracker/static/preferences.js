// What a viewer has chosen, which this browser remembers.

// A browser may refuse storage, or be full. The page then just forgets.
export function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(`skyloft-${name}`));
  } catch {
    return null;
  }
}

export function remember(name, value) {
  try {
    localStorage.setItem(`skyloft-${name}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export const preferences = {
  units: "metres",
  zone: "utc",
  theme: "light dark",
  ...recall("preferences"),
};

const darkSystem = matchMedia("(prefers-color-scheme: dark)");

export const isDark = () =>
  preferences.theme === "dark" || (preferences.theme !== "light" && darkSystem.matches);

function announce() {
  document.documentElement.style.colorScheme = preferences.theme;
  document.documentElement.classList.toggle("dark", isDark());
  dispatchEvent(new Event("preferences"));
}

export function prefer(choices) {
  remember("preferences", Object.assign(preferences, choices));
  announce();
}

darkSystem.onchange = announce;
announce();
