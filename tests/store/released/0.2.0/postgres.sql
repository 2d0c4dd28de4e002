-- The schema that nearkin 0.2.0 creates in PostgreSQL.
CREATE TABLE public.nearkin_faces (
    id bigint NOT NULL,
    gallery character varying(32) NOT NULL,
    person bigint NOT NULL,
    digest bytea NOT NULL,
    features bytea NOT NULL,
    crop bytea NOT NULL
);
CREATE SEQUENCE public.nearkin_faces_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.nearkin_faces_id_seq OWNED BY public.nearkin_faces.id;
CREATE TABLE public.nearkin_galleries (
    uid character varying(32) NOT NULL,
    name text NOT NULL,
    kind text NOT NULL,
    additions bigint NOT NULL,
    erasures bigint NOT NULL,
    renames bigint NOT NULL
);
ALTER TABLE ONLY public.nearkin_galleries ALTER COLUMN name SET STATISTICS 0;
CREATE TABLE public.nearkin_keys (
    person bigint NOT NULL,
    secret bytea NOT NULL
);
ALTER TABLE ONLY public.nearkin_keys ALTER COLUMN secret SET STATISTICS 0;
CREATE TABLE public.nearkin_lessons (
    id bigint NOT NULL,
    label integer NOT NULL,
    revision bigint NOT NULL,
    digest bytea NOT NULL,
    tile bytea NOT NULL
);
ALTER TABLE ONLY public.nearkin_lessons ALTER COLUMN tile SET STATISTICS 0;
CREATE SEQUENCE public.nearkin_lessons_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.nearkin_lessons_id_seq OWNED BY public.nearkin_lessons.id;
CREATE TABLE public.nearkin_people (
    id bigint NOT NULL,
    gallery character varying(32) NOT NULL,
    bucket smallint NOT NULL,
    name bytea NOT NULL
);
CREATE SEQUENCE public.nearkin_people_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.nearkin_people_id_seq OWNED BY public.nearkin_people.id;
CREATE TABLE public.nearkin_state (
    id integer NOT NULL,
    version integer NOT NULL,
    lessons_revision bigint NOT NULL,
    lessons_forgotten bigint NOT NULL,
    erasures bigint NOT NULL,
    erasures_wiped bigint NOT NULL,
    api_key text
);
ALTER TABLE ONLY public.nearkin_faces ALTER COLUMN id SET DEFAULT nextval('public.nearkin_faces_id_seq'::regclass);
ALTER TABLE ONLY public.nearkin_lessons ALTER COLUMN id SET DEFAULT nextval('public.nearkin_lessons_id_seq'::regclass);
ALTER TABLE ONLY public.nearkin_people ALTER COLUMN id SET DEFAULT nextval('public.nearkin_people_id_seq'::regclass);
ALTER TABLE ONLY public.nearkin_faces
    ADD CONSTRAINT nearkin_faces_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.nearkin_galleries
    ADD CONSTRAINT nearkin_galleries_name_key UNIQUE (name);
ALTER TABLE ONLY public.nearkin_galleries
    ADD CONSTRAINT nearkin_galleries_pkey PRIMARY KEY (uid);
ALTER TABLE ONLY public.nearkin_keys
    ADD CONSTRAINT nearkin_keys_pkey PRIMARY KEY (person);
ALTER TABLE ONLY public.nearkin_lessons
    ADD CONSTRAINT nearkin_lessons_digest_key UNIQUE (digest);
ALTER TABLE ONLY public.nearkin_lessons
    ADD CONSTRAINT nearkin_lessons_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.nearkin_people
    ADD CONSTRAINT nearkin_people_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.nearkin_state
    ADD CONSTRAINT nearkin_state_pkey PRIMARY KEY (id);
CREATE INDEX ix_nearkin_lessons_revision ON public.nearkin_lessons USING btree (revision);
CREATE INDEX nearkin_faces_by_person ON public.nearkin_faces USING btree (person, digest);
CREATE INDEX nearkin_faces_in_order ON public.nearkin_faces USING btree (gallery, id);
CREATE INDEX nearkin_people_by_name ON public.nearkin_people USING btree (gallery, bucket);
ALTER TABLE ONLY public.nearkin_faces
    ADD CONSTRAINT nearkin_faces_person_fkey FOREIGN KEY (person) REFERENCES public.nearkin_people(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.nearkin_people
    ADD CONSTRAINT nearkin_people_gallery_fkey FOREIGN KEY (gallery) REFERENCES public.nearkin_galleries(uid) ON DELETE CASCADE;
