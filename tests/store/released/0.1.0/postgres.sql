-- The schema that nearkin 0.1.0 made on PostgreSQL, from pg_dump.
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.examples (
    id bigint NOT NULL,
    label integer NOT NULL,
    digest bytea NOT NULL,
    tile bytea NOT NULL
);
CREATE SEQUENCE public.examples_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.examples_id_seq OWNED BY public.examples.id;
CREATE TABLE public.faces (
    id bigint NOT NULL,
    gallery character varying(32) NOT NULL,
    name text NOT NULL,
    digest bytea NOT NULL,
    features bytea NOT NULL,
    crop bytea NOT NULL
);
CREATE SEQUENCE public.faces_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.faces_id_seq OWNED BY public.faces.id;
CREATE TABLE public.galleries (
    uid character varying(32) NOT NULL,
    name text NOT NULL,
    features text NOT NULL,
    revision bigint NOT NULL,
    erasures bigint NOT NULL
);
CREATE TABLE public.state (
    id integer NOT NULL,
    examples_revision bigint NOT NULL,
    erasures bigint NOT NULL,
    erasures_scrubbed bigint NOT NULL,
    api_key text
);
ALTER TABLE ONLY public.examples ALTER COLUMN id SET DEFAULT nextval('public.examples_id_seq'::regclass);
ALTER TABLE ONLY public.faces ALTER COLUMN id SET DEFAULT nextval('public.faces_id_seq'::regclass);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.examples
    ADD CONSTRAINT examples_digest_key UNIQUE (digest);
ALTER TABLE ONLY public.examples
    ADD CONSTRAINT examples_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.faces
    ADD CONSTRAINT faces_gallery_name_digest_key UNIQUE (gallery, name, digest);
ALTER TABLE ONLY public.faces
    ADD CONSTRAINT faces_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.galleries
    ADD CONSTRAINT galleries_name_key UNIQUE (name);
ALTER TABLE ONLY public.galleries
    ADD CONSTRAINT galleries_pkey PRIMARY KEY (uid);
ALTER TABLE ONLY public.state
    ADD CONSTRAINT state_pkey PRIMARY KEY (id);
CREATE INDEX faces_in_order ON public.faces USING btree (gallery, id);
ALTER TABLE ONLY public.faces
    ADD CONSTRAINT faces_gallery_fkey FOREIGN KEY (gallery) REFERENCES public.galleries(uid) ON DELETE CASCADE;
