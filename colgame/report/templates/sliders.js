"use strict";
const { weights, start, choices, answers, payments, prices } = JSON.parse(document.getElementById("what-if").textContent);
const element = (id) => document.getElementById(id);
const parties = [0, 1];
const sliders = parties.map((party) => element(`weight-${party}`));

const margin = { left: 74, right: 30, top: 14, bottom: 42 };
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

// The stops that get a number: at most six round weights.
function ticks(stops) {
  const least = stops.at(-1) / 5.5;
  const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(least))).find((n) => n >= least);
  return [...stops.keys()].filter((i) => Math.abs(stops[i] - step * Math.round(stops[i] / step)) <= 1e-9 * stops[i]);
}

function tickName(weight) {
  if (weight && weight < 0.001) return weight.toExponential();
  return compact.format(weight).replace("K", "k").replace("B", "bn");
}

function drawMap(stops) {
  const canvas = element("map");
  const pen = canvas.getContext("2d");
  const colours = getComputedStyle(canvas);
  const [width, height] = [canvas.width - margin.left - margin.right, canvas.height - margin.top - margin.bottom];
  const across = (stop) => margin.left + Math.round((width * stop) / weights[0].length);
  const down = (stop) => margin.top + Math.round(height * (1 - stop / weights[1].length));
  pen.clearRect(0, 0, canvas.width, canvas.height);
  const fills = answers.map((answer) => colours.getPropertyValue(`--${answer.colour}`));
  choices.forEach((column, i) =>
    column.forEach((choice, j) => {
      pen.fillStyle = fills[choice];
      pen.fillRect(across(i), down(j + 1), across(i + 1) - across(i), down(j) - down(j + 1));
    }),
  );
  Object.assign(pen, { fillStyle: colours.color, font: `23px ${colours.fontFamily}`, textBaseline: "middle" });
  pen.textAlign = "center";
  for (const stop of ticks(weights[0])) {
    pen.fillRect(across(stop + 0.5) - 1, down(0), 2, 8);
    pen.fillText(tickName(weights[0][stop]), across(stop + 0.5), down(0) + 26);
  }
  pen.textAlign = "right";
  for (const stop of ticks(weights[1])) {
    pen.fillRect(across(0) - 8, down(stop + 0.5) - 1, 8, 2);
    pen.fillText(tickName(weights[1][stop]), across(0) - 13, down(stop + 0.5), margin.left - 13);
  }
  pen.beginPath();
  pen.arc(across(stops[0] + 0.5), down(stops[1] + 0.5), 11, 0, 2 * Math.PI);
  pen.fillStyle = "white";
  pen.lineWidth = 4;
  pen.fill();
  pen.stroke();
}

function update() {
  const stops = sliders.map((slider) => slider.valueAsNumber);
  const answer = answers[choices[stops[0]][stops[1]]];
  for (const party of parties) {
    const weight = weights[party][stops[party]].toLocaleString("en", { maximumSignificantDigits: 6 });
    element(`shown-${party}`).textContent = weight;
    sliders[party].setAttribute("aria-valuetext", weight);
  }
  for (const id of ["advice", "headline", "seen"]) element(id).textContent = answer[id];
  element("price").textContent = prices[payments[stops[0]][stops[1]]];
  element("answer").className = answer.colour;
  element("moved").hidden = parties.every((party) => stops[party] === start[party]);
  drawMap(stops);
}

for (const slider of sliders) slider.addEventListener("input", update);
element("reset").addEventListener("click", () => {
  for (const party of parties) sliders[party].value = start[party];
  update();
});
update();
