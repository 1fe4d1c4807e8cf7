-- Synthetic records, as the first release stored them.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('1');
CREATE TABLE amendments (
	id INTEGER NOT NULL, 
	visit_id TEXT, 
	patient_id TEXT, 
	made_at TEXT NOT NULL, 
	"by" TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	changes JSON NOT NULL, 
	earlier JSON NOT NULL, 
	CONSTRAINT pk_amendments PRIMARY KEY (id), 
	CONSTRAINT fk_amendments_visit_id FOREIGN KEY(visit_id) REFERENCES visits (id) ON DELETE CASCADE, 
	CONSTRAINT fk_amendments_patient_id FOREIGN KEY(patient_id) REFERENCES patients (id) ON DELETE CASCADE
);
INSERT INTO "amendments" VALUES(1,NULL,'804121c6d17b454c943720bbf7821eb7','2027-01-02T08:24:37.896440+00:00','','','[{"what": "Name", "before": "Zoe", "after": "Zo\u00eb Example"}, {"what": "Identifier", "before": "", "after": "AB-1"}, {"what": "Birth date", "before": "", "after": "2019-03-04"}, {"what": "Sex", "before": "", "after": "female"}]','{"name": "Zoe", "identifier": "", "birth_date": null, "sex": null, "id": "804121c6d17b454c943720bbf7821eb7", "version": 1, "created_at": "2027-01-02T08:24:37.892617Z"}');
INSERT INTO "amendments" VALUES(2,'c177d6c8202844c1981fc0e291446143',NULL,'2027-01-02T08:24:37.963735+00:00','N','','[{"what": "Note", "before": "First", "after": "Second"}]','{"id": "c177d6c8202844c1981fc0e291446143", "version": 8, "started_at": "2027-01-02T08:24:37.898704Z", "saved_at": "2027-01-02T08:24:37.962147Z", "confirmed_by": "D", "confirmed_at": "2027-01-02T08:24:37.962168Z", "entries": {"patient_id": "804121c6d17b454c943720bbf7821eb7", "age_months": null, "examiner": "N", "left": {"findings": {"conditions": ["perforation"], "drum_not_seen": false, "position": "neutral", "colour": "grey", "translucency": "opaque", "distinct_erythema": false, "air_fluid_level": false, "mobility": "absent"}, "tympanogram": {"source": "curve", "type": "A", "peak_pressure_dapa": -20.0, "peak_compliance_ml": 0.8, "width_dapa": 100.0, "ecv_ml": 1.1, "probe_hz": 226, "cutoffs": {"name": "survey", "negative_dapa": -150.0, "shallow_ml": 0.2, "tall_ml": 2.5, "flat_ml": 0.05}, "remark": null, "volume_in_words": null, "curve": {"pressure_dapa": [-400.0, -390.0, -380.0, -370.0, -360.0, -350.0, -340.0, -330.0, -320.0, -310.0, -300.0, -290.0, -280.0, -270.0, -260.0, -250.0, -240.0, -230.0, -220.0, -210.0, -200.0, -190.0, -180.0, -170.0, -160.0, -150.0, -140.0, -130.0, -120.0, -110.0, -100.0, -90.0, -80.0, -70.0, -60.0, -50.0, -40.0, -30.0, -20.0, -10.0, 0.0, 10.0, 20.0, 30.0, 40.0, 50.0, 60.0, 70.0, 80.0, 90.0, 100.0, 110.0, 120.0, 130.0, 140.0, 150.0, 160.0, 170.0, 180.0, 190.0, 200.0], "admittance_ml": [1.1, 1.1, 1.1000000000000003, 1.1000000000000014, 1.1000000000000096, 1.1000000000000618, 1.100000000000374, 1.1000000000021455, 1.1000000000116417, 1.1000000000597643, 1.1000000002902615, 1.1000000013336915, 1.1000000057974753, 1.100000023841858, 1.1000000927596043, 1.100000341424969, 1.1000011889107968, 1.1000039167050097, 1.1000122070312501, 1.1000359929008128, 1.1001004017408844, 1.1002649617827047, 1.1006615197752834, 1.1015625, 1.1034915223064758, 1.1073812041339346, 1.1147624082678693, 1.1279321784518055, 1.1500000000000001, 1.1846745312362528, 1.2356604327447673, 1.3056227653312136, 1.3948538434582203, 1.5, 1.6133703590251618, 1.7233316637284002, 1.8160200567423779, 1.8781239579298286, 1.9000000000000001, 1.8781239579298286, 1.8160200567423779, 1.7233316637284002, 1.6133703590251618, 1.5, 1.3948538434582203, 1.3056227653312136, 1.2356604327447673, 1.1846745312362528, 1.1500000000000001, 1.1279321784518055, 1.1147624082678693, 1.1073812041339346, 1.1034915223064758, 1.1015625, 1.1006615197752834, 1.1002649617827047, 1.1001004017408844, 1.1000359929008128, 1.1000122070312501, 1.1000039167050097, 1.1000011889107968]}}, "chosen_capture": null}, "right": {"findings": {"conditions": [], "drum_not_seen": true, "position": null, "colour": null, "translucency": null, "distinct_erythema": null, "air_fluid_level": null, "mobility": null}, "tympanogram": null, "chosen_capture": null}, "symptoms": ["fever"], "red_flags": ["vertigo"], "note": "First", "research_consent": true}, "captures": [{"id": "5ccc47e0f164456b8a2e86ebfd1ff5a8", "side": "left", "made_at": "2027-01-02T08:24:37.907068Z", "original_name": "a.jpg", "edit": "", "evidence": {"width": 640, "height": 480, "model": "test", "classes": ["wax", "normal", "acute_otitis_media", "effusion", "chronic_otitis_media", "tympanosclerosis", "tube", "otitis_externa"], "thresholds": {"read": 0.6, "by_class": {}, "normal": 0.8, "abnormal": 0.7, "still_likely": 0.15}, "scores": {"sharpness": 0.4, "brightness": 0.8, "glare": 0.0, "drum_seen": null, "coverage": null}, "obstacle": null, "impressions": [{"start_s": 0.0, "end_s": 2.0, "frame_times_s": [0.0], "probabilities": {"wax": 0.93, "normal": 0.009999999999999993, "acute_otitis_media": 0.009999999999999993, "effusion": 0.009999999999999993, "chronic_otitis_media": 0.009999999999999993, "tympanosclerosis": 0.009999999999999993, "tube": 0.009999999999999993, "otitis_externa": 0.009999999999999993}, "least_normal": 0.009999999999999993, "shows_drum": true, "scores": {"sharpness": 0.4, "brightness": 0.8, "glare": 0.0, "drum_seen": null, "coverage": null}, "outline": {"condition": "wax", "peak": [3, 4], "contours": [[[1, 1], [5, 1], [5, 6]]]}}], "stays_dropped": 0}, "reading": {"source": "a.jpg", "status": "read", "diagnosis": "wax", "candidates": ["wax"], "abnormal": true, "probabilities": {"wax": 0.93, "normal": 0.009999999999999993, "acute_otitis_media": 0.009999999999999993, "effusion": 0.009999999999999993, "chronic_otitis_media": 0.009999999999999993, "tympanosclerosis": 0.009999999999999993, "tube": 0.009999999999999993, "otitis_externa": 0.009999999999999993}, "reason": "Wax blocks the view. The drum behind it has not been examined. Tympanogram: type A. The drum moves normally, at normal pressure. A peak says nothing about the canal.", "width": 640, "height": 480, "frames_used": 1, "side": "left", "age_months": 93.935, "tympanogram": {"source": "curve", "type": "A", "peak_pressure_dapa": -20.0, "peak_compliance_ml": 0.8, "width_dapa": 100.0, "ecv_ml": 1.1, "probe_hz": 226, "cutoffs": {"name": "survey", "negative_dapa": -150.0, "shallow_ml": 0.2, "tall_ml": 2.5, "flat_ml": 0.05}, "reason": "The drum moves normally, at normal pressure.", "suggests": ["normal"], "pattern": "peaked", "volume": "borderline"}, "fusion": {"rule": "safe", "step": "picture_stands", "agreement": "neutral", "picture_status": "read", "picture_likeliest": "wax"}, "not_assessed": "Not assessed: cholesteatoma, retraction, foreign body, hearing, and whatever the model was not taught.", "frame_times_s": [0.0], "scores": {"sharpness": 0.4, "brightness": 0.8, "glare": 0.0, "drum_seen": null, "coverage": null}, "outline": {"condition": "wax", "peak": [3, 4], "contours": [[[1, 1], [5, 1], [5, 6]]]}, "stays": null, "model": "test", "picture": null, "plot": null}, "withdrawn": false}, {"id": "07ea965a9940498b80dd365b31a148f4", "side": "right", "made_at": "2027-01-02T08:24:37.932680Z", "original_name": "", "edit": "", "evidence": {"width": 640, "height": 480, "model": "test", "classes": ["normal", "wax", "acute_otitis_media", "effusion", "chronic_otitis_media", "tympanosclerosis", "tube", "otitis_externa"], "thresholds": {"read": 0.6, "by_class": {}, "normal": 0.8, "abnormal": 0.7, "still_likely": 0.15}, "scores": {"sharpness": 0.4, "brightness": 0.8, "glare": 0.0, "drum_seen": null, "coverage": null}, "obstacle": "dark", "impressions": [], "stays_dropped": 0}, "reading": {"source": "camera", "status": "retake", "diagnosis": null, "candidates": null, "abnormal": null, "probabilities": null, "reason": "The picture is too dark. Turn the light up, check that the tip is clear, and take it again.", "width": 640, "height": 480, "frames_used": 0, "side": "right", "age_months": 93.935, "tympanogram": null, "fusion": null, "not_assessed": null, "frame_times_s": null, "scores": {"sharpness": 0.4, "brightness": 0.8, "glare": 0.0, "drum_seen": null, "coverage": null}, "outline": null, "stays": null, "model": "test", "picture": null, "plot": null}, "withdrawn": false}], "hides_reading": true, "shown_sides": ["left", "right"], "blind_sides": ["left", "right"]}');
CREATE TABLE captures (
	id TEXT NOT NULL, 
	visit_id TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	side TEXT NOT NULL, 
	made_at TEXT NOT NULL, 
	withdrawn BOOLEAN NOT NULL, 
	pictures JSON NOT NULL, 
	original TEXT, 
	original_name TEXT NOT NULL, 
	edit TEXT NOT NULL, 
	model TEXT NOT NULL, 
	evidence JSON NOT NULL, 
	reading JSON NOT NULL, 
	CONSTRAINT pk_captures PRIMARY KEY (id), 
	CONSTRAINT fk_captures_visit_id FOREIGN KEY(visit_id) REFERENCES visits (id) ON DELETE CASCADE
);
INSERT INTO "captures" VALUES('5ccc47e0f164456b8a2e86ebfd1ff5a8','c177d6c8202844c1981fc0e291446143',0,'left','2027-01-02T08:24:37.907068+00:00',0,'["2ac7d7eb50114755a35bc53c6b7f5ba1.jpg"]','1496a40aba0f48269f180a02324b94ba.jpg','a.jpg','','test','{"width": 640, "height": 480, "model": "test", "classes": ["wax", "normal", "acute_otitis_media", "effusion", "chronic_otitis_media", "tympanosclerosis", "tube", "otitis_externa"], "thresholds": {"read": 0.6, "by_class": {}, "normal": 0.8, "abnormal": 0.7, "still_likely": 0.15}, "scores": {"sharpness": 0.4, "brightness": 0.8, "glare": 0.0, "drum_seen": null, "coverage": null}, "obstacle": null, "impressions": [{"start_s": 0.0, "end_s": 2.0, "frame_times_s": [0.0], "probabilities": {"wax": 0.93, "normal": 0.009999999999999993, "acute_otitis_media": 0.009999999999999993, "effusion": 0.009999999999999993, "chronic_otitis_media": 0.009999999999999993, "tympanosclerosis": 0.009999999999999993, "tube": 0.009999999999999993, "otitis_externa": 0.009999999999999993}, "least_normal": 0.009999999999999993, "shows_drum": true, "scores": {"sharpness": 0.4, "brightness": 0.8, "glare": 0.0, "drum_seen": null, "coverage": null}, "outline": {"condition": "wax", "peak": [3, 4], "contours": [[[1, 1], [5, 1], [5, 6]]]}}], "stays_dropped": 0}','{"source": "a.jpg", "status": "read", "diagnosis": "wax", "candidates": ["wax"], "abnormal": true, "probabilities": {"wax": 0.93, "normal": 0.009999999999999993, "acute_otitis_media": 0.009999999999999993, "effusion": 0.009999999999999993, "chronic_otitis_media": 0.009999999999999993, "tympanosclerosis": 0.009999999999999993, "tube": 0.009999999999999993, "otitis_externa": 0.009999999999999993}, "reason": "Wax blocks the view. The drum behind it has not been examined. Tympanogram: type A. The drum moves normally, at normal pressure. A peak says nothing about the canal.", "width": 640, "height": 480, "frames_used": 1, "side": "left", "age_months": 93.935, "tympanogram": {"source": "curve", "type": "A", "peak_pressure_dapa": -20.0, "peak_compliance_ml": 0.8, "width_dapa": 100.0, "ecv_ml": 1.1, "probe_hz": 226, "cutoffs": {"name": "survey", "negative_dapa": -150.0, "shallow_ml": 0.2, "tall_ml": 2.5, "flat_ml": 0.05}, "reason": "The drum moves normally, at normal pressure.", "suggests": ["normal"], "pattern": "peaked", "volume": "borderline"}, "fusion": {"rule": "safe", "step": "picture_stands", "agreement": "neutral", "picture_status": "read", "picture_likeliest": "wax"}, "not_assessed": "Not assessed: cholesteatoma, retraction, foreign body, hearing, and whatever the model was not taught.", "frame_times_s": [0.0], "scores": {"sharpness": 0.4, "brightness": 0.8, "glare": 0.0, "drum_seen": null, "coverage": null}, "outline": {"condition": "wax", "peak": [3, 4], "contours": [[[1, 1], [5, 1], [5, 6]]]}, "stays": null, "model": "test", "picture": null, "plot": null}');
INSERT INTO "captures" VALUES('07ea965a9940498b80dd365b31a148f4','c177d6c8202844c1981fc0e291446143',1,'right','2027-01-02T08:24:37.932680+00:00',0,'["88af83365c5e4b6996ce57f75b38ba99.jpg"]',NULL,'','','test','{"width": 640, "height": 480, "model": "test", "classes": ["normal", "wax", "acute_otitis_media", "effusion", "chronic_otitis_media", "tympanosclerosis", "tube", "otitis_externa"], "thresholds": {"read": 0.6, "by_class": {}, "normal": 0.8, "abnormal": 0.7, "still_likely": 0.15}, "scores": {"sharpness": 0.4, "brightness": 0.8, "glare": 0.0, "drum_seen": null, "coverage": null}, "obstacle": "dark", "impressions": [], "stays_dropped": 0}','{"source": "camera", "status": "retake", "diagnosis": null, "candidates": null, "abnormal": null, "probabilities": null, "reason": "The picture is too dark. Turn the light up, check that the tip is clear, and take it again.", "width": 640, "height": 480, "frames_used": 0, "side": "right", "age_months": 93.935, "tympanogram": null, "fusion": null, "not_assessed": null, "frame_times_s": null, "scores": {"sharpness": 0.4, "brightness": 0.8, "glare": 0.0, "drum_seen": null, "coverage": null}, "outline": null, "stays": null, "model": "test", "picture": null, "plot": null}');
CREATE TABLE loose_media (
	name TEXT NOT NULL, 
	delete_after_s FLOAT NOT NULL, 
	CONSTRAINT pk_loose_media PRIMARY KEY (name)
);
CREATE TABLE patients (
	id TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	created_at TEXT NOT NULL, 
	name TEXT NOT NULL, 
	identifier TEXT NOT NULL, 
	birth_date DATE, 
	sex TEXT, 
	identifier_key TEXT, 
	search_key TEXT NOT NULL, 
	CONSTRAINT pk_patients PRIMARY KEY (id), 
	CONSTRAINT uq_patients_identifier_key UNIQUE (identifier_key)
);
INSERT INTO "patients" VALUES('804121c6d17b454c943720bbf7821eb7',2,'2027-01-02T08:24:37.892617+00:00','Zoë Example','AB-1','2019-03-04','female','ab-1',' zoe example ab1 ');
CREATE TABLE settings (
	name TEXT NOT NULL, 
	value JSON NOT NULL, 
	CONSTRAINT pk_settings PRIMARY KEY (name)
);
INSERT INTO "settings" VALUES('hide_reading','true');
CREATE TABLE visits (
	id TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	stage TEXT NOT NULL, 
	patient_id TEXT, 
	started_s FLOAT NOT NULL, 
	started_at TEXT NOT NULL, 
	saved_at TEXT, 
	confirmed_by TEXT, 
	confirmed_at TEXT, 
	hides_reading BOOLEAN NOT NULL, 
	shown_sides JSON NOT NULL, 
	blind_sides JSON NOT NULL, 
	entries JSON NOT NULL, 
	CONSTRAINT pk_visits PRIMARY KEY (id), 
	CONSTRAINT fk_visits_patient_id FOREIGN KEY(patient_id) REFERENCES patients (id) ON DELETE CASCADE
);
INSERT INTO "visits" VALUES('c177d6c8202844c1981fc0e291446143',9,'confirmed','804121c6d17b454c943720bbf7821eb7',1.79887827789870405198e+09,'2027-01-02T08:24:37.898704+00:00','2027-01-02T08:24:37.962147+00:00','D','2027-01-02T08:24:37.962168+00:00',1,'["left", "right"]','["left", "right"]','{"age_months": null, "examiner": "N", "left": {"findings": {"conditions": ["perforation"], "drum_not_seen": false, "position": "neutral", "colour": "grey", "translucency": "opaque", "distinct_erythema": false, "air_fluid_level": false, "mobility": "absent"}, "tympanogram": {"source": "curve", "type": "A", "peak_pressure_dapa": -20.0, "peak_compliance_ml": 0.8, "width_dapa": 100.0, "ecv_ml": 1.1, "probe_hz": 226, "cutoffs": {"name": "survey", "negative_dapa": -150.0, "shallow_ml": 0.2, "tall_ml": 2.5, "flat_ml": 0.05}, "remark": null, "volume_in_words": null, "curve": {"pressure_dapa": [-400.0, -390.0, -380.0, -370.0, -360.0, -350.0, -340.0, -330.0, -320.0, -310.0, -300.0, -290.0, -280.0, -270.0, -260.0, -250.0, -240.0, -230.0, -220.0, -210.0, -200.0, -190.0, -180.0, -170.0, -160.0, -150.0, -140.0, -130.0, -120.0, -110.0, -100.0, -90.0, -80.0, -70.0, -60.0, -50.0, -40.0, -30.0, -20.0, -10.0, 0.0, 10.0, 20.0, 30.0, 40.0, 50.0, 60.0, 70.0, 80.0, 90.0, 100.0, 110.0, 120.0, 130.0, 140.0, 150.0, 160.0, 170.0, 180.0, 190.0, 200.0], "admittance_ml": [1.1, 1.1, 1.1000000000000003, 1.1000000000000014, 1.1000000000000096, 1.1000000000000618, 1.100000000000374, 1.1000000000021455, 1.1000000000116417, 1.1000000000597643, 1.1000000002902615, 1.1000000013336915, 1.1000000057974753, 1.100000023841858, 1.1000000927596043, 1.100000341424969, 1.1000011889107968, 1.1000039167050097, 1.1000122070312501, 1.1000359929008128, 1.1001004017408844, 1.1002649617827047, 1.1006615197752834, 1.1015625, 1.1034915223064758, 1.1073812041339346, 1.1147624082678693, 1.1279321784518055, 1.1500000000000001, 1.1846745312362528, 1.2356604327447673, 1.3056227653312136, 1.3948538434582203, 1.5, 1.6133703590251618, 1.7233316637284002, 1.8160200567423779, 1.8781239579298286, 1.9000000000000001, 1.8781239579298286, 1.8160200567423779, 1.7233316637284002, 1.6133703590251618, 1.5, 1.3948538434582203, 1.3056227653312136, 1.2356604327447673, 1.1846745312362528, 1.1500000000000001, 1.1279321784518055, 1.1147624082678693, 1.1073812041339346, 1.1034915223064758, 1.1015625, 1.1006615197752834, 1.1002649617827047, 1.1001004017408844, 1.1000359929008128, 1.1000122070312501, 1.1000039167050097, 1.1000011889107968]}}, "chosen_capture": null}, "right": {"findings": {"conditions": [], "drum_not_seen": true, "position": null, "colour": null, "translucency": null, "distinct_erythema": null, "air_fluid_level": null, "mobility": null}, "tympanogram": null, "chosen_capture": null}, "symptoms": ["fever"], "red_flags": ["vertigo"], "note": "Second", "research_consent": true}');
CREATE INDEX ix_visits_patient_id ON visits (patient_id);
CREATE INDEX ix_visits_started_s ON visits (started_s);
CREATE INDEX ix_visits_stage ON visits (stage, started_s);
CREATE INDEX ix_captures_visit_id ON captures (visit_id);
CREATE INDEX ix_amendments_visit_id ON amendments (visit_id);
CREATE INDEX ix_amendments_patient_id ON amendments (patient_id);
COMMIT;
