"use strict";
const { weights, start, choices, answers } = JSON.parse(document.getElementById("what-if").textContent);
const element = (id) => document.getElementById(id);
const parties = [0, 1];
const sliders = parties.map((party) => element(`weight-${party}`));

function drawMap(stops) {
  const canvas = element("map");
  const pen = canvas.getContext("2d");
  const colours = getComputedStyle(canvas);
  const across = (stop) => Math.round((canvas.width * stop) / weights[0].length);
  const down = (stop) => Math.round(canvas.height * (1 - stop / weights[1].length));
  const fills = answers.map((answer) => colours.getPropertyValue(`--${answer.recommendation}`));
  choices.forEach((column, i) =>
    column.forEach((choice, j) => {
      pen.fillStyle = fills[choice];
      pen.fillRect(across(i), down(j + 1), across(i + 1) - across(i), down(j) - down(j + 1));
    }),
  );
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
    element(`gain-${party}`).textContent = answer.gains[party];
  }
  for (const id of ["advice", "how", "price", "seen"]) element(id).textContent = answer[id];
  element("answer").className = answer.recommendation;
  element("moved").hidden = parties.every((party) => stops[party] === start[party]);
  drawMap(stops);
}

for (const slider of sliders) slider.addEventListener("input", update);
element("reset").addEventListener("click", () => {
  for (const party of parties) sliders[party].value = start[party];
  update();
});
update();
