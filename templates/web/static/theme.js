// Runs before the first paint. The theme is the stored choice, or else the system's.
{
  const darkQuery = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const applyTheme = () => (root.dataset.theme = localStorage.theme ?? (darkQuery.matches ? "dark" : "light"));
  applyTheme();
  darkQuery.addEventListener("change", applyTheme);
  addEventListener("click", (event) => {
    if (!event.target.closest("#theme")) return;
    localStorage.theme = root.dataset.theme === "dark" ? "light" : "dark";
    applyTheme();
  });
}
