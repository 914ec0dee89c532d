// The two live charts.

import {SOURCES, clock, count, duration, sum} from './format.js';

const SHORTEST_SPAN = 20000;
const STAGES = {log: 'log', kafka: 'Kafka', shards: 'shard marks'};

const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function create(id, format) {
  const canvas = document.getElementById(id);
  return new Chart(canvas, {
    type: 'line',
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: {mode: 'index', intersect: false},
      elements: {point: {radius: 0}, line: {borderWidth: 1.5}},
      scales: {
        x: {
          type: 'linear',
          grid: {display: false},
          ticks: {callback: clock, maxTicksLimit: 5, maxRotation: 0, includeBounds: false},
        },
        y: {stacked: true, min: 0, border: {display: false}, ticks: {callback: format, maxTicksLimit: 5}},
      },
      plugins: {
        legend: {position: 'bottom', onClick: null, labels: {boxWidth: 10, boxHeight: 10}},
        tooltip: {
          callbacks: {
            title: ([item]) => clock(item.parsed.x),
            label: item => `${item.dataset.label}: ${format(item.parsed.y)}`,
          },
        },
      },
    },
  });
}

function draw(chart, history, datasets) {
  const {scales, plugins} = chart.options;
  const end = history.at(-1).time_ms;
  Object.assign(scales.x, {min: Math.min(history[0].time_ms, end - SHORTEST_SPAN), max: end});
  scales.x.ticks.color = scales.y.ticks.color = plugins.legend.labels.color = colour('muted');
  scales.y.grid.color = colour('line');
  chart.data.datasets = datasets;
  chart.update();
}

const series = (history, value) => history.map(point => ({x: point.time_ms, y: value(point) ?? 0}));

const area = (name, label, data) =>
  ({label, data, fill: 'stack', stack: 'sum', borderColor: colour(name), backgroundColor: `${colour(name)}66`});

const lag = create('lag', duration);
const reads = create('reads', count);

export function drawCharts(history) {
  const names = Object.keys(STAGES);
  const bound = history.at(-1).lags.bound_ms;
  const worst = Math.max(...history.map(point => sum(names.map(name => point.lags[`${name}_ms`]))));
  const datasets = names.map(name => area(name, STAGES[name], series(history, point => point.lags[`${name}_ms`])));
  if (bound != null) {
    datasets.push({
      label: `bound, ${duration(bound)}`,
      data: series(history, () => bound),
      stack: 'bound',
      borderColor: colour('bad'),
      backgroundColor: 'transparent',
      borderDash: [5, 4],
    });
  }
  // A bound of minutes would flatten the lag into the axis, so it stays off the chart until it matters.
  lag.options.scales.y.max = bound > Math.max(10000, 4 * worst) ? Math.max(1000, 1.5 * worst) : undefined;
  lag.options.scales.y.grace = '10%';
  draw(lag, history, datasets);
  draw(reads, history, SOURCES.map(name => area(name, name, series(history, point => point.rates[name]))));
}
