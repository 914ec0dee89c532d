// Everything on the page but the charts. Each function draws one part from the latest answers.

import {SOURCES, ago, bar, bytes, clock, count, duration, element, percent, show, sum} from './format.js';

const STAGES = ['database', 'cdc-consumer', 'kafka', 'invalidator', 'redis'];
const TITLES = {database: 'Database', kafka: 'Kafka', redis: 'Redis'};
const MOST_FINDINGS = 6;
const MAX_TABLES = 3;

/** A warming run that has reported no progress for this long is taken to have died. */
const SILENT_RUN = 60000;

const command = text => text && element('code', '', text);
const hint = text => element('p', 'hint', command(text));
const none = text => element('p', 'muted', text);
const row = (left, right) => element('div', 'row', left, right);
const muted = text => element('span', 'muted', text);
const small = text => element('small', '', text);
const key = text => element('span', 'key', text);
const toned = (tone, text) => element('span', `toned ${tone}`, text);
const title = stage => TITLES[stage] ?? stage;
const sentence = text => `${text[0].toUpperCase()}${text.slice(1)}.`;

const hasLoadTrouble = cache => cache.mostly_unvouched || cache.recent_loads?.misdeclared.length > 0;
const troubleFirst = (a, b) => a.fresh - b.fresh || hasLoadTrouble(b) - hasLoadTrouble(a);

export function drawVerdict(status) {
  const behind = status.caches.filter(cache => !cache.fresh);
  const {stalled} = status;
  const [tone, word] = {FRESH: ['good', 'Fresh'], AT_RISK: ['warn', 'Fresh for now'], BEHIND: ['bad', 'Behind']}[status.verdict];
  document.getElementById('verdict').className = `card ${tone}`;
  document.title = `${word} · ${status.name} · Freshet`;
  show('headline', stalled ? `${word}: stalled at ${title(stalled.stage)}` : word);
  const costly = status.caches.filter(hasLoadTrouble);
  show('summary', behind.length
    ? `The pipeline is too far behind for ${behind.length} of ${status.caches.length} caches. Unless told to serve stale values, their readers keep the bound by loading more.`
    : status.verdict === 'BEHIND' ? 'No pipeline is following the watched tables.'
    : costly.length ? `The pipeline is within the bound of every cache, but ${costly.length} of ${status.caches.length} caches need a fix. Their readers keep the bound by loading more.`
    : 'The pipeline is within the bound of every cache.');
  show('stages', ...STAGES.map(stage => drawStage(stage, status)));
  const findings = [
    ...(stalled ? [{problem: true, text: sentence(stalled.cause), remedy: stalled.remedy}] : []),
    ...status.findings.map(finding => ({...finding, text: `${finding.text.replaceAll('`', '')}.`})),
  ];
  // The stall comes first. Findings that only follow from the stall are hidden, to leave room for the others.
  const shown = findings.filter(finding => !(stalled && finding.text.includes('further behind')))
    .toSorted((a, b) => b.problem - a.problem);
  show('findings', ...shown.slice(0, MOST_FINDINGS).map(({problem, text, remedy}) =>
    element('li', problem ? 'bad' : 'warn', `${text} `, command(remedy))),
  shown.length > MOST_FINDINGS && element('li', 'warn', `${shown.length - MOST_FINDINGS} more: `, command('freshet status')));
}

function drawStage(stage, {stalled, reachable, lags, shards}) {
  const up = shards.filter(shard => shard.up).length;
  const answer = {true: 'answers', false: 'does not answer'}[reachable[stage]] ?? 'not watched';
  const detail = {
    'cdc-consumer': `log lag ${duration(lags.log_ms)}`,
    invalidator: `Kafka lag ${duration(lags.kafka_ms)}`,
    redis: shards.length ? `${up} of ${shards.length} shards answer` : answer,
  }[stage] ?? answer;
  const waiting = stalled && STAGES.indexOf(stage) > STAGES.indexOf(stalled.stage) && !(stage in reachable);
  const tone = stalled?.stage === stage || reachable[stage] === false ? 'bad'
    : waiting || detail === 'not watched' ? '' : 'good';
  return element('li', tone, element('b', '', title(stage)), element('span', '', detail));
}

export function drawCaches(status, rates) {
  const heads = ['Cache', 'Lag', 'Hit ratio', 'Reads/s', 'Loads/s', 'Latest loads', 'Invalidated most by', 'Flushes'];
  const rows = status.caches.toSorted(troubleFirst).map(cache =>
    element('tr', '', ...cells(cache, rates[cache.name], status.time_ms).map((content, i) => {
      const cell = element('td', '', ...content);
      cell.dataset.label = heads[i];
      return cell;
    })));
  if (!rows.length) {
    show('caches', none(status.reachable.redis ? 'No client has reported a cache yet.' : 'Unknown while Redis does not answer.'));
    return;
  }
  show('caches', element('table', '',
    element('thead', '', element('tr', '', ...heads.map(head => element('th', '', head)))),
    element('tbody', '', ...rows)));
}

function cells(cache, rate, now) {
  const reads = sum(SOURCES.map(source => rate[source]));
  const calls = rate.loads + rate.failed_loads;
  const failures = rate.failed_loads + rate.rejected_loads;
  const {shadow_matches: matches, shadow_mismatches: mismatches} = cache.usage;
  const mode = cache.mode + (cache.mode_until_ms ? ` until ${clock(cache.mode_until_ms)}` : '');
  return [
    [
      element('b', '', cache.name),
      cache.observed && small('observed'),
      cache.mode !== 'on' && element('span', 'badge', mode),
      cache.mode === 'shadow' && small(`${count(mismatches)} of ${count(matches + mismatches)} hits differed`),
    ],
    [
      toned(cache.fresh ? 'good' : 'bad', cache.lag_ms == null ? 'no mark' : duration(Math.max(0, cache.lag_ms))),
      small(`of ${duration(cache.max_staleness_ms)}`),
    ],
    reads ? [percent(1 - rate.loader / reads), bar(SOURCES.map(source => [source, rate[source] / reads]))] : [muted('no reads')],
    [count(reads), rate.stale_reads > 0 && small(`${count(rate.stale_reads)} past the bound`)],
    [
      count(rate.loads),
      calls > 0 && small(`${duration(rate.load_micros / calls / 1000)} each`),
      failures > 0 && toned('bad', `${count(failures)} failing`),
    ],
    vouching(cache),
    cache.recent_loads?.invalidated_by.slice(0, MAX_TABLES).map(table => small(`${table.subject}: ${count(table.loads)}`)) ?? [],
    [count(cache.flushes), cache.last_flush && small(`${ago(cache.last_flush.time_ms, now)}: ${cache.last_flush.cause}`)],
  ];
}

/** Green needs a report from every shard, and loads whose SQL was seen. */
function vouching({recent_loads: loads, mostly_unvouched: mostlyUnvouched, observed}) {
  if (!loads) return [muted('unknown')];
  if (loads.misdeclared.length) return [toned('warn', 'misdeclared'), small(loads.misdeclared[0].subject)];
  if (loads.unvouched_loads) {
    const share = `${percent(loads.unvouched_loads / loads.loads)} unvouched`;
    const [main] = [...loads.unshared, ...loads.unvouched]
      .filter(finding => finding.reason !== 'late_stamp').toSorted((a, b) => b.loads - a.loads);
    return [mostlyUnvouched ? toned('warn', share) : share, main && small(main.text)];
  }
  if (!loads.complete) return [muted('unknown')];
  return [observed || loads.tables.length ? toned('good', 'vouched') : muted('as declared')];
}

/** The keys are null if the viewer is not allowed to see them. */
export function drawPanels(status, keys) {
  drawHotKeys(status, keys);
  drawLetters(status, keys);
  drawWarming(status);
  drawAudits(status, keys);
  show('shards', ...status.shards.map(shard => row(key(shard.address),
    !shard.up ? toned('bad', 'does not answer') : muted(shard.lag_ms == null ? 'no mark' : `lag ${duration(Math.max(0, shard.lag_ms))}`))),
  hint('freshet inspect'));
  show('log', ...(status.slot
    ? [element('p', 'figure', bytes(status.slot.retained_wal_bytes)),
      none(`of WAL or binlog are still needed. ${status.slot.active ? 'A' : 'No'} cdc-consumer is reading.`)]
    : [none('Unknown.')]));
}

function drawHotKeys(status, keys) {
  const hot = keys?.hot ?? [];
  show('hot',
    !hot.length && none(status.hot_keys ? `${status.hot_keys} hot or pinned.` : 'No key is hot.'),
    ...hot.map(each => row(key(each.key),
      muted([each.rate ? `${count(each.rate)}/s` : !each.pinned && 'cooling', each.pinned && 'pinned'].filter(Boolean).join(', ')))),
    hint('freshet hot-keys'));
}

function drawLetters({dead_letters: waiting, time_ms: now}, keys) {
  if (!waiting) {
    show('letters', none(waiting == null ? 'Unknown while Kafka does not answer.' : 'None wait.'));
    return;
  }
  show('letters',
    element('p', 'figure toned bad', count(waiting)),
    ...(keys?.dead_letters ?? []).map(letter => element('p', '',
      muted(`${ago(letter.time_ms, now)}, ${letter.shard}: ${letter.cause} `),
      key(letter.keys.join(', ') + (letter.entries > letter.keys.length ? ', …' : '')))),
    hint('freshet dead-letters replay'));
}

function drawWarming({caches, time_ms: now}) {
  const warmed = caches.filter(cache => cache.warming);
  show('warming',
    !warmed.length && none('No cache has been warmed.'),
    ...warmed.map(({name, warming: run}) => {
      const done = run.loaded + run.skipped + run.failed;
      const state = run.finished ? `${count(done)} keys, ${ago(run.time, now)}`
        : `${count(done)} of about ${count(Math.max(done, run.expected))}${now - run.time > SILENT_RUN ? ', stopped' : ''}`;
      return element('div', '',
        row(name, muted(state + (run.failed ? `, ${count(run.failed)} failed` : ''))),
        bar([[run.failed ? 'warn' : 'log', run.finished ? 1 : Math.min(0.99, done / Math.max(1, run.expected))]]));
    }),
    hint('freshet warm CACHE'));
}

function drawAudits({caches, time_ms: now}, keys) {
  const audited = caches.filter(cache => cache.audit);
  show('audits',
    !audited.length && none('No cache has been audited.'),
    ...audited.map(({name, audit}) => {
      const outcome = audit.stuck ? toned('bad', `${count(audit.stuck)} stuck`)
        : audit.repaired ? toned('warn', `${count(audit.repaired)} repaired`)
        : audit.last_stuck_ms > now - 3_600_000 ? toned('warn', `last stuck ${ago(audit.last_stuck_ms, now)}; none`)
        : toned('good', 'none stuck');
      const all = audit.equal + audit.in_flight + audit.stuck + audit.repaired + audit.undecided;
      return row(name, element('span', '', outcome, muted(` of ${count(all)}, ${ago(audit.time_ms, now)}`)));
    }),
    ...(keys?.stuck ?? []).map(each => element('p', '', key(each))),
    hint(audited.some(cache => cache.audit.stuck) ? 'freshet verify --repair' : 'freshet verify'));
}
