-- Made from schema.py and views.py by tests/release/empty_store.py. Do not edit.
CREATE TABLE traces (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	digest TEXT NOT NULL,
	name TEXT,
	kind TEXT NOT NULL,
	format TEXT,
	reader_version TEXT,
	created_at DATETIME,
	ingested_at DATETIME NOT NULL,
	model TEXT,
	temperature DOUBLE,
	run TEXT,
	checkpoint BIGINT,
	dataset TEXT,
	problem_id TEXT,
	problem_key TEXT,
	episode TEXT,
	turn BIGINT,
	correct BOOLEAN,
	reward DOUBLE,
	finish_reason TEXT,
	reasoning_from TEXT,
	input_tokens BIGINT,
	output_tokens BIGINT,
	reasoning_tokens BIGINT,
	valid BOOLEAN NOT NULL,
	node_count INTEGER NOT NULL,
	edge_count INTEGER NOT NULL,
	lower_is_better BOOLEAN,
	classifier TEXT,
	logged_correct BOOLEAN,
	logged_reward DOUBLE,
	ingest_id BIGINT,
	source_id BIGINT,
	place TEXT,
	record_hash TEXT,
	entrypoints JSON TEXT,
	expected TEXT,
	problem TEXT,
	answer TEXT,
	meta JSON TEXT NOT NULL
);
CREATE TABLE nodes (
	trace_id BIGINT NOT NULL,
	node_id BIGINT NOT NULL,
	position INTEGER NOT NULL,
	name TEXT,
	role TEXT,
	char_start BIGINT,
	status TEXT,
	score DOUBLE,
	step_type TEXT,
	text TEXT NOT NULL,
	meta JSON TEXT,
	CONSTRAINT pk_nodes PRIMARY KEY (trace_id, node_id)
)
 WITHOUT ROWID;
CREATE TABLE _edges (
	trace_id BIGINT NOT NULL,
	dst BIGINT NOT NULL,
	plugin TEXT NOT NULL,
	position INTEGER NOT NULL,
	src BIGINT NOT NULL,
	kind TEXT,
	reader TEXT,
	CONSTRAINT pk__edges PRIMARY KEY (trace_id, dst, plugin, position)
)
 WITHOUT ROWID;
CREATE TABLE statuses (
	trace_id BIGINT NOT NULL,
	node_id BIGINT NOT NULL,
	mark TEXT NOT NULL,
	by_node BIGINT,
	set_by TEXT,
	plugin TEXT,
	position INTEGER NOT NULL
);
CREATE TABLE _labels (
	trace_id BIGINT NOT NULL,
	node_id BIGINT NOT NULL,
	plugin TEXT NOT NULL,
	rank INTEGER NOT NULL,
	label TEXT NOT NULL,
	confidence DOUBLE,
	source TEXT,
	CONSTRAINT pk__labels PRIMARY KEY (trace_id, node_id, plugin, rank)
)
 WITHOUT ROWID;
CREATE TABLE findings (
	trace_id BIGINT NOT NULL,
	plugin TEXT NOT NULL,
	severity TEXT NOT NULL,
	code TEXT NOT NULL,
	node_id BIGINT,
	message TEXT NOT NULL,
	position INTEGER NOT NULL
);
CREATE TABLE metrics (
	trace_id BIGINT NOT NULL,
	plugin TEXT NOT NULL,
	name TEXT NOT NULL,
	position INTEGER NOT NULL,
	value DOUBLE NOT NULL,
	node_id BIGINT,
	CONSTRAINT pk_metrics PRIMARY KEY (trace_id, plugin, name, position)
)
 WITHOUT ROWID;
CREATE TABLE artifacts (
	trace_id BIGINT NOT NULL,
	plugin TEXT NOT NULL,
	name TEXT NOT NULL,
	node_id BIGINT,
	position INTEGER NOT NULL,
	value JSON TEXT
);
CREATE TABLE signatures (
	trace_id BIGINT NOT NULL,
	plugin TEXT NOT NULL,
	depth BIGINT NOT NULL,
	branching BIGINT NOT NULL,
	entities JSON TEXT NOT NULL,
	steps TEXT NOT NULL,
	CONSTRAINT pk_signatures PRIMARY KEY (trace_id, plugin)
);
CREATE TABLE plugin_runs (
	trace_id BIGINT NOT NULL,
	plugin TEXT NOT NULL,
	version TEXT NOT NULL,
	options JSON TEXT NOT NULL,
	fingerprint TEXT NOT NULL,
	state TEXT NOT NULL,
	error TEXT,
	seconds DOUBLE NOT NULL,
	ran_at DATETIME NOT NULL,
	kept_version TEXT,
	kept_fingerprint TEXT,
	kept_state TEXT,
	CONSTRAINT pk_plugin_runs PRIMARY KEY (trace_id, plugin)
)
 WITHOUT ROWID;
CREATE TABLE annotations (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	trace_id BIGINT NOT NULL,
	node_id BIGINT,
	name TEXT NOT NULL,
	value TEXT NOT NULL,
	author TEXT,
	created_at DATETIME NOT NULL
);
CREATE TABLE ingests (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	started_at DATETIME NOT NULL,
	finished_at DATETIME,
	state TEXT NOT NULL,
	stored BIGINT NOT NULL,
	duplicates BIGINT NOT NULL,
	rejected BIGINT NOT NULL,
	invalid BIGINT NOT NULL,
	dotstore_version TEXT NOT NULL,
	paths JSON TEXT NOT NULL,
	flags JSON TEXT NOT NULL
);
CREATE TABLE sources (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	path TEXT NOT NULL,
	state TEXT NOT NULL,
	note TEXT,
	format TEXT,
	traces BIGINT,
	rejected BIGINT,
	size BIGINT,
	position BIGINT,
	sha256 TEXT,
	flags JSON TEXT,
	ingest_id BIGINT,
	read_at DATETIME,
	bookmark JSON TEXT
);
CREATE TABLE rejects (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	source_id BIGINT NOT NULL,
	ingest_id BIGINT NOT NULL,
	path TEXT NOT NULL,
	place TEXT NOT NULL,
	cause TEXT NOT NULL,
	created_at DATETIME NOT NULL,
	provisional BOOLEAN NOT NULL,
	hash TEXT NOT NULL,
	text TEXT NOT NULL
);
CREATE TABLE _origins (
	source_id BIGINT NOT NULL,
	digest TEXT NOT NULL,
	place TEXT NOT NULL,
	slot INTEGER NOT NULL,
	ordinal BIGINT,
	CONSTRAINT pk__origins PRIMARY KEY (source_id, digest)
)
 WITHOUT ROWID;
CREATE TABLE _records (
	hash TEXT NOT NULL,
	body BLOB NOT NULL,
	CONSTRAINT pk__records PRIMARY KEY (hash)
);
CREATE TABLE _deleted (
	digest TEXT NOT NULL,
	deleted_at DATETIME NOT NULL,
	CONSTRAINT pk__deleted PRIMARY KEY (digest)
)
 WITHOUT ROWID;
CREATE TABLE _settings (
	name TEXT NOT NULL,
	value JSON TEXT NOT NULL,
	CONSTRAINT pk__settings PRIMARY KEY (name)
)
 WITHOUT ROWID;
CREATE TABLE _edges_history (
	trace_id BIGINT NOT NULL,
	dst BIGINT NOT NULL,
	plugin TEXT NOT NULL,
	position INTEGER NOT NULL,
	src BIGINT NOT NULL,
	kind TEXT,
	reader TEXT,
	version TEXT NOT NULL,
	fingerprint TEXT NOT NULL,
	replaced_at DATETIME NOT NULL
);
CREATE TABLE statuses_history (
	trace_id BIGINT NOT NULL,
	node_id BIGINT NOT NULL,
	mark TEXT NOT NULL,
	by_node BIGINT,
	set_by TEXT,
	plugin TEXT,
	position INTEGER NOT NULL,
	version TEXT NOT NULL,
	fingerprint TEXT NOT NULL,
	replaced_at DATETIME NOT NULL
);
CREATE TABLE _labels_history (
	trace_id BIGINT NOT NULL,
	node_id BIGINT NOT NULL,
	plugin TEXT NOT NULL,
	rank INTEGER NOT NULL,
	label TEXT NOT NULL,
	confidence DOUBLE,
	source TEXT,
	version TEXT NOT NULL,
	fingerprint TEXT NOT NULL,
	replaced_at DATETIME NOT NULL
);
CREATE TABLE findings_history (
	trace_id BIGINT NOT NULL,
	plugin TEXT NOT NULL,
	severity TEXT NOT NULL,
	code TEXT NOT NULL,
	node_id BIGINT,
	message TEXT NOT NULL,
	position INTEGER NOT NULL,
	version TEXT NOT NULL,
	fingerprint TEXT NOT NULL,
	replaced_at DATETIME NOT NULL
);
CREATE TABLE metrics_history (
	trace_id BIGINT NOT NULL,
	plugin TEXT NOT NULL,
	name TEXT NOT NULL,
	position INTEGER NOT NULL,
	value DOUBLE NOT NULL,
	node_id BIGINT,
	version TEXT NOT NULL,
	fingerprint TEXT NOT NULL,
	replaced_at DATETIME NOT NULL
);
CREATE TABLE artifacts_history (
	trace_id BIGINT NOT NULL,
	plugin TEXT NOT NULL,
	name TEXT NOT NULL,
	node_id BIGINT,
	position INTEGER NOT NULL,
	value JSON TEXT,
	version TEXT NOT NULL,
	fingerprint TEXT NOT NULL,
	replaced_at DATETIME NOT NULL
);
CREATE TABLE signatures_history (
	trace_id BIGINT NOT NULL,
	plugin TEXT NOT NULL,
	depth BIGINT NOT NULL,
	branching BIGINT NOT NULL,
	entities JSON TEXT NOT NULL,
	steps TEXT NOT NULL,
	version TEXT NOT NULL,
	fingerprint TEXT NOT NULL,
	replaced_at DATETIME NOT NULL
);
CREATE TABLE plugin_runs_history (
	trace_id BIGINT NOT NULL,
	plugin TEXT NOT NULL,
	version TEXT NOT NULL,
	options JSON TEXT NOT NULL,
	fingerprint TEXT NOT NULL,
	state TEXT NOT NULL,
	error TEXT,
	seconds DOUBLE NOT NULL,
	ran_at DATETIME NOT NULL,
	kept_version TEXT,
	kept_fingerprint TEXT,
	kept_state TEXT,
	replaced_at DATETIME NOT NULL
);
CREATE VIEW edges as select trace_id, src, dst, cast(case _edges.kind when '' then 'depends' else _edges.kind end as text) as kind, cast(case plugin when '-' then reader else case _edges.plugin when '' then 'dependencies' else _edges.plugin end end as text) as inferred_by from _edges;
CREATE VIEW labels as select trace_id, node_id, cast(case _labels.plugin when '' then 'learned' else _labels.plugin end as text) as plugin, label, confidence, rank, cast(case _labels.source when '' then 'model' else _labels.source end as text) as source from _labels;
CREATE VIEW edges_history as select trace_id, src, dst, cast(case _edges_history.kind when '' then 'depends' else _edges_history.kind end as text) as kind, cast(case plugin when '-' then reader else case _edges_history.plugin when '' then 'dependencies' else _edges_history.plugin end end as text) as inferred_by, version, fingerprint, replaced_at from _edges_history;
CREATE VIEW labels_history as select trace_id, node_id, cast(case _labels_history.plugin when '' then 'learned' else _labels_history.plugin end as text) as plugin, label, confidence, rank, cast(case _labels_history.source when '' then 'model' else _labels_history.source end as text) as source, version, fingerprint, replaced_at from _labels_history;
CREATE VIEW step_groups as select cast('CAL' as text) as step_type, cast('COMPUTE' as text) as step_group union all select cast('SUB' as text) as step_type, cast('COMPUTE' as text) as step_group union all select cast('DED' as text) as step_type, cast('CONCLUDE' as text) as step_group union all select cast('SYN' as text) as step_type, cast('CONCLUDE' as text) as step_group union all select cast('RET' as text) as step_type, cast('REFER' as text) as step_group union all select cast('DEF' as text) as step_type, cast('REFER' as text) as step_group union all select cast('EXP' as text) as step_type, cast('REFER' as text) as step_group union all select cast('VER' as text) as step_type, cast('META' as text) as step_group union all select cast('BCK' as text) as step_type, cast('META' as text) as step_group union all select cast('HYP' as text) as step_type, cast('META' as text) as step_group union all select cast('PLN' as text) as step_type, cast('META' as text) as step_group;
CREATE VIEW origins as
    select t.id as trace_id, s.id as source_id, s.path, o.place
    from _origins o join traces t on t.digest = o.digest join sources s on s.id = o.source_id;
CREATE VIEW trace_summary as
        select t.id as trace_id, t.kind, t.model, t.run, t.checkpoint, t.dataset, t.problem_id, t.problem_key,
               t.temperature, t.created_at, date(coalesce(t.created_at, t.ingested_at), '-6 days', 'weekday 1') as week, t.reasoning_from, t.finish_reason, t.correct, t.reward,
               t.valid, t.node_count, t.edge_count, t.output_tokens, t.reasoning_tokens, s.depth, s.branching,
               (select max(m.value) from metrics m where m.trace_id = t.id and m.plugin = 'signature' and m.name = 'backtracks' and m.node_id is null) as backtracks, (select max(m.value) from metrics m where m.trace_id = t.id and m.plugin = 'signature' and m.name = 'case_splits' and m.node_id is null) as case_splits, (select max(m.value) from metrics m where m.trace_id = t.id and m.plugin = 'repetition' and m.name = 'repeated_share' and m.node_id is null) as repeated_share, (select max(m.value) from metrics m where m.trace_id = t.id and m.plugin = 'repetition' and m.name = 'after_answer_share' and m.node_id is null) as after_answer_share, (select max(m.value) from metrics m where m.trace_id = t.id and m.plugin = 'dag' and m.name = 'validation_ratio' and m.node_id is null) as validation_ratio,
               (select count(*) from findings f where f.trace_id = t.id and f.severity = 'error') as errors,
               (select count(*) from findings f where f.trace_id = t.id and f.severity = 'warning') as warnings
        from traces t left join signatures s on s.trace_id = t.id and s.plugin = 'signature';
CREATE VIEW step_type_shares as
    select n.trace_id, n.step_type, count(*) as steps, cast(count(*) as double precision) / max(t.node_count) as share
    from nodes n join traces t on t.id = n.trace_id
    where n.step_type is not null group by n.trace_id, n.step_type
    union all
    select t.id, g.step_type, 0, 0.0
    from traces t cross join step_groups g
    where exists (select 1 from nodes n where n.trace_id = t.id and n.step_type is not null)
      and not exists (select 1 from nodes n where n.trace_id = t.id and n.step_type = g.step_type);
CREATE VIEW step_transitions as
    select a.trace_id, a.step_type as from_type, b.step_type as to_type, count(*) as transitions
    from traces t join nodes a on a.trace_id = t.id
    join nodes b on b.trace_id = a.trace_id
     and b.node_id = (select min(n.node_id) from nodes n where n.trace_id = a.trace_id and n.node_id > a.node_id)
    where t.kind = 'chain' and a.step_type is not null and b.step_type is not null
    group by a.trace_id, a.step_type, b.step_type
    union all
    select e.trace_id, a.step_type, b.step_type, count(distinct cast(e.src as text) || ' ' || cast(e.dst as text))
    from traces t cross join _edges e
    join nodes a on a.trace_id = e.trace_id and a.node_id = e.src
    join nodes b on b.trace_id = e.trace_id and b.node_id = e.dst
    where t.kind = 'graph' and e.trace_id = t.id and e.plugin = '-'
      and coalesce(e.kind, '') not in ('entails', 'eq')
      and a.step_type is not null and b.step_type is not null
    group by e.trace_id, a.step_type, b.step_type;
CREATE VIEW model_checkpoints as
        select model, run, checkpoint, count(*) as traces, count(distinct problem_key) as problems, count(correct) as graded,
               avg(cast(case when correct then 1 when not correct then 0 end as double precision)) as accuracy, avg(cast(reward as double precision)) as mean_reward, avg(cast(case when valid then 1 else 0 end as double precision)) as valid_share, avg(cast(node_count as double precision)) as mean_steps, avg(cast(output_tokens as double precision)) as mean_output_tokens, avg(cast(depth as double precision)) as mean_depth, avg(cast(branching as double precision)) as mean_branching, avg(cast(backtracks as double precision)) as mean_backtracks
        from trace_summary group by model, run, checkpoint;
CREATE VIEW model_weeks as
        select model, run, week, count(*) as traces, count(distinct problem_key) as problems, count(correct) as graded,
               avg(cast(case when correct then 1 when not correct then 0 end as double precision)) as accuracy, avg(cast(reward as double precision)) as mean_reward, avg(cast(case when valid then 1 else 0 end as double precision)) as valid_share, avg(cast(node_count as double precision)) as mean_steps, avg(cast(output_tokens as double precision)) as mean_output_tokens, avg(cast(depth as double precision)) as mean_depth, avg(cast(branching as double precision)) as mean_branching, avg(cast(backtracks as double precision)) as mean_backtracks
        from trace_summary group by model, run, week;
CREATE INDEX ix__edges_history_trace_id ON _edges_history (trace_id);
CREATE INDEX ix__labels_history_trace_id ON _labels_history (trace_id);
CREATE INDEX ix__origins_digest ON _origins (digest);
CREATE INDEX ix_annotations_trace_id ON annotations (trace_id, node_id);
CREATE INDEX ix_artifacts_history_trace_id ON artifacts_history (trace_id);
CREATE INDEX ix_artifacts_trace_id ON artifacts (trace_id);
CREATE INDEX ix_findings_history_trace_id ON findings_history (trace_id);
CREATE INDEX ix_findings_trace_id ON findings (trace_id);
CREATE INDEX ix_metrics_history_trace_id ON metrics_history (trace_id);
CREATE INDEX ix_plugin_runs_history_trace_id ON plugin_runs_history (trace_id);
CREATE UNIQUE INDEX ix_rejects_source_id ON rejects (source_id, hash);
CREATE INDEX ix_signatures_history_trace_id ON signatures_history (trace_id);
CREATE UNIQUE INDEX ix_sources_path ON sources (path);
CREATE INDEX ix_statuses_history_trace_id ON statuses_history (trace_id);
CREATE INDEX ix_statuses_trace_id ON statuses (trace_id, node_id);
CREATE UNIQUE INDEX ix_traces_digest ON traces (digest);
CREATE INDEX ix_traces_problem_key ON traces (problem_key);
CREATE INDEX ix_traces_record_hash ON traces (record_hash);
