// Sets the theme, and fills each figure.
{
  const toggle = document.getElementById("theme");
  const system = matchMedia("(prefers-color-scheme: dark)");
  const setTheme = (dark) => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    toggle.textContent = dark ? "Light" : "Dark";
    document.dispatchEvent(new Event("theme"));
  };
  toggle.hidden = false;
  toggle.onclick = () => setTheme(document.documentElement.dataset.theme !== "dark");
  system.onchange = () => setTheme(system.matches);
  setTheme(system.matches);

  const { start, drawings } = JSON.parse(document.getElementById("data").textContent);
  for (const figure of document.querySelectorAll("[data-drawing]")) {
    const drawing = drawings[figure.dataset.drawing];
    (drawing.views ? drawFlames : drawChart)(figure, drawing, start);
  }
}
