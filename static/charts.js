"use strict";

// The server sends each figure; its colours come from the stylesheet, so that it follows the theme.
const token = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function styleRadar({ data, layout }, chart) {
  const hasModel = data.some((trace) => trace.meta === "model");
  const colors = { area: "accent", model: "accent", baseline: "muted", current: hasModel ? "text" : "accent" };
  for (const trace of data) {
    const color = token(colors[trace.meta]);
    trace.line = { ...trace.line, color, width: 2 };
    trace.marker = { ...trace.marker, color, size: trace.meta === "baseline" ? 4 : 6 };
    trace.fillcolor = `${color}24`;
  }
  if (chart.clientWidth < 460) layout.margin.l = layout.margin.r = 80;
  layout.polar.bgcolor = layout.paper_bgcolor;
  for (const axis of [layout.polar.angularaxis, layout.polar.radialaxis]) {
    axis.gridcolor = axis.linecolor = token("line");
  }
  layout.polar.radialaxis.tickfont = { size: 10, color: token("muted") };
}

function stylePlot({ data, layout }) {
  for (const trace of data) {
    const color = token(trace.meta);
    trace.marker = { ...trace.marker, color };
    if (trace.line) trace.line = { ...trace.line, color, width: 1.5 };
    if (trace.error_y) trace.error_y.color = color;
  }
  for (const axis of [layout.xaxis, layout.yaxis]) {
    axis.gridcolor = token("line");
    axis.tickfont = { color: token("muted") };
  }
  layout.plot_bgcolor = layout.paper_bgcolor;
  layout.hoverlabel = { bgcolor: token("surface"), bordercolor: token("line-strong"), font: { color: token("text") }, align: "left" };
}

async function draw(chart) {
  const figure = JSON.parse(chart.nextElementSibling.textContent);
  const size = chart.clientWidth < 460 ? 10 : 12;
  figure.layout.font = { family: getComputedStyle(chart).fontFamily, size, color: token("text") };
  figure.layout.paper_bgcolor = "rgba(0,0,0,0)";
  (figure.layout.polar ? styleRadar : stylePlot)(figure, chart);
  await Plotly.react(chart, figure.data, figure.layout, { displayModeBar: false, responsive: true, showSendToCloud: false });
  chart.removeAllListeners("plotly_click");
  chart.on("plotly_click", ({ points: [{ customdata }] }) => {
    if (customdata && chart.dataset.root) location.assign(`${chart.dataset.root}rounds/${customdata}/`);
  });
}

const drawAll = () => document.querySelectorAll(".radar, .chart").forEach(draw);
drawAll();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);

document.querySelector("[data-download]")?.addEventListener("click", ({ currentTarget }) => {
  const image = document.querySelector("#result-card");
  const canvas = Object.assign(document.createElement("canvas"), { width: 2400, height: 1260 });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  Object.assign(document.createElement("a"), { href: canvas.toDataURL(), download: currentTarget.dataset.download }).click();
});
