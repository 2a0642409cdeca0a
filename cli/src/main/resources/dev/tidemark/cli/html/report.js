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

  const data = JSON.parse(document.getElementById("data").textContent);
  let marked = !data.moments;
  for (const figure of document.querySelectorAll("[data-drawing]")) {
    const drawing = data.drawings[figure.dataset.drawing];
    if (drawing.views) {
      drawFlames(figure, drawing);
    } else {
      (marked ? drawChart : drawWithMoments)(figure, drawing, data);
      marked = true;
    }
  }
}
