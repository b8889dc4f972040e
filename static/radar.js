"use strict";

// The server sends the figure; its colours come from the stylesheet, so that it follows the theme.
function drawRadar() {
  const chart = document.querySelector(".radar");
  const figure = JSON.parse(document.querySelector("#radar-figure").textContent);
  const style = getComputedStyle(chart);
  const token = (name) => style.getPropertyValue(`--${name}`).trim();
  const hasModel = figure.data.some((trace) => trace.meta === "model");
  const colors = { area: "accent", model: "accent", baseline: "muted", current: hasModel ? "text" : "accent" };
  for (const trace of figure.data) {
    const color = token(colors[trace.meta]);
    trace.line = { ...trace.line, color, width: 2 };
    trace.marker = { ...trace.marker, color, size: trace.meta === "baseline" ? 4 : 6 };
    trace.fillcolor = `${color}24`;
  }
  const { layout } = figure;
  const isNarrow = chart.clientWidth < 460;
  if (isNarrow) layout.margin.l = layout.margin.r = 80;
  layout.font = { family: style.fontFamily, size: isNarrow ? 10 : 12, color: token("text") };
  layout.paper_bgcolor = layout.polar.bgcolor = "rgba(0,0,0,0)";
  for (const axis of [layout.polar.angularaxis, layout.polar.radialaxis]) {
    axis.gridcolor = axis.linecolor = token("line");
  }
  layout.polar.radialaxis.tickfont = { size: 10, color: token("muted") };
  Plotly.react(chart, figure.data, layout, { displayModeBar: false, responsive: true, showSendToCloud: false });
}

drawRadar();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawRadar);
