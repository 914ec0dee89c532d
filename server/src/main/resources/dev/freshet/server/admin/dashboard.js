// Polls the server every second, and draws the response.

import {drawCharts} from './charts.js';
import {clock, show} from './format.js';
import {drawCaches, drawPanels, drawVerdict} from './panels.js';

const PERIOD = 1000;
const PATIENCE = 5000;
const unlock = document.getElementById('unlock');

const ask = (path, headers) => fetch(path, {headers, signal: AbortSignal.timeout(PATIENCE)});

/** Set once the server refuses to show keys, so that they are not requested again until there is a new token. */
let refused = false;

async function readKeys() {
  if (refused) return null;
  const answer = await ask('api/keys', {Authorization: `Bearer ${sessionStorage.token ?? ''}`});
  refused = answer.status === 401 || answer.status === 403;
  unlock.hidden = !refused;
  if (refused) {
    show('locked', answer.status === 401 && sessionStorage.token ? 'That is not admin.token.' : await answer.text());
    document.getElementById('entry').hidden = answer.status !== 401;
  }
  return answer.ok ? answer.json() : null;
}

async function refresh() {
  const answer = await ask('api/dashboard');
  if (!answer.ok) throw new Error(await answer.text());
  const {status, rates, history} = await answer.json();
  const keys = await readKeys();
  show('name', status.name);
  show('updated', `as of ${clock(status.time_ms)}`);
  drawVerdict(status);
  drawCharts(history);
  drawCaches(status, rates);
  drawPanels(status, keys);
  document.body.className = '';
}

/** Old figures must not be mistaken for current ones. */
function drawLost(failure) {
  document.body.className = 'lost';
  document.getElementById('verdict').className = 'card warn';
  document.title = 'Unknown · Freshet';
  show('headline', 'Unknown: this server does not answer');
  show('summary', `${failure.message.replace(/\.?\s*$/, '.')} Ask the systems themselves with: freshet status`);
}

unlock.addEventListener('submit', event => {
  event.preventDefault();
  sessionStorage.token = document.getElementById('token').value.replace(/[^!-~]/g, '');
  refused = false;
});

for (;;) {
  await refresh().catch(drawLost);
  await new Promise(resolve => setTimeout(resolve, PERIOD));
}
