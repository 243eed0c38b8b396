// Draws each `.chart` from the figure that it holds. A colour written "--name" comes from the style sheet.

const plotlyUrl = document.querySelector("script[data-plotly]").dataset.plotly;
let plotlyLoaded;

const AXIS = { automargin: true, fixedrange: true, linecolor: "--line", zerolinecolor: "--line-strong" };
const LAYOUT = {
  paper_bgcolor: "transparent",
  plot_bgcolor: "transparent",
  font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "--muted" },
  margin: { t: 8, r: 8, b: 8, l: 8 },
  bargap: 0.3,
  hovermode: "x unified",
  hoverlabel: { bgcolor: "--surface", bordercolor: "--line-strong", font: { color: "--ink" }, namelength: 40 },
  showlegend: true,
  legend: { orientation: "h", traceorder: "normal", x: 0, y: 1.02, yanchor: "bottom" },
};

// Plotly is several megabytes, so only a page with a chart fetches it.
function loadPlotly() {
  plotlyLoaded ??= new Promise((onload) => {
    document.head.append(Object.assign(document.createElement("script"), { src: plotlyUrl, onload }));
  });
  return plotlyLoaded;
}

function coloured(figure, element) {
  const resolve = (colour) => {
    if (!String(colour).startsWith("--")) return colour;
    element.style.color = `var(${colour})`;
    return getComputedStyle(element).color;
  };
  return JSON.parse(JSON.stringify(figure), (key, value) => {
    if (!key.endsWith("color")) return value;
    return Array.isArray(value) ? value.map(resolve) : resolve(value);
  });
}

async function draw(element) {
  const { data, layout } = JSON.parse(element.querySelector("script").textContent);
  const xaxis = { ...AXIS, showgrid: false, zeroline: false, ...layout.xaxis };
  const yaxis = { ...AXIS, gridcolor: "--line", ticklabelstandoff: 6, showline: false, rangemode: "tozero", ...layout.yaxis };
  const figure = coloured({ data, layout: { ...LAYOUT, ...layout, xaxis, yaxis } }, element);
  await loadPlotly();
  const config = { displayModeBar: false, responsive: true };
  const plot = await Plotly.newPlot(element.querySelector(".plot"), { ...figure, config });
  const links = layout.meta?.links ?? [];
  if (links.length) plot.on("plotly_click", ({ points }) => location.assign(links[points[0].pointIndex]));
}

const drawAll = (root) => root.querySelectorAll(".chart").forEach(draw);

drawAll(document);
document.addEventListener("htmx:load", ({ target }) => target !== document.body && drawAll(target));
document.addEventListener("themechange", () => drawAll(document));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawAll(document));
