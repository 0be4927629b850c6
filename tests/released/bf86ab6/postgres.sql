SELECT pg_catalog.set_config('search_path', '', false);
CREATE TYPE public.agentstatus AS ENUM (
    'ACTIVE',
    'INACTIVE',
    'MAINTENANCE'
);
CREATE TYPE public.connectorstatus AS ENUM (
    'ACTIVE',
    'INACTIVE'
);
CREATE TYPE public.execmode AS ENUM (
    'LLM',
    'SEQUENTIAL',
    'PARALLEL'
);
CREATE TYPE public.tooltype AS ENUM (
    'API',
    'DATABASE',
    'PYTHON_FUNCTION',
    'MCP_SERVER'
);
CREATE TABLE public.agent_skills (
    agent_id uuid NOT NULL,
    skill_id uuid NOT NULL
);
CREATE TABLE public.agents (
    id uuid NOT NULL,
    name character varying(255) NOT NULL,
    description text,
    instructions text NOT NULL,
    status public.agentstatus,
    default_model character varying(255) NOT NULL,
    default_model_config json,
    temperature double precision,
    max_output_tokens integer,
    safety_settings json,
    exec_mode public.execmode,
    output_key character varying(255)
);
CREATE TABLE public.chat_messages (
    id uuid NOT NULL,
    session_id uuid NOT NULL,
    agent_id uuid,
    skill_id uuid,
    tool_id uuid,
    user_id uuid,
    content text NOT NULL,
    created_at timestamp without time zone,
    updated_at timestamp without time zone
);
CREATE TABLE public.chat_sessions (
    id uuid NOT NULL,
    agent_id uuid NOT NULL,
    user_id uuid NOT NULL,
    title character varying(500),
    summary text,
    created_at timestamp without time zone,
    updated_at timestamp without time zone
);
CREATE TABLE public.connectors (
    id uuid NOT NULL,
    name character varying(255) NOT NULL,
    provider character varying(255) NOT NULL,
    config json,
    status public.connectorstatus,
    created_at timestamp without time zone,
    updated_at timestamp without time zone
);
CREATE TABLE public.mcp_configs (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    name character varying(255) NOT NULL,
    url text,
    config json
);
CREATE TABLE public.python_functions (
    id uuid NOT NULL,
    name character varying(255) NOT NULL,
    description text,
    code text
);
CREATE TABLE public.reconciler_agent_tools (
    agent_id text NOT NULL,
    tool_id text NOT NULL
);
CREATE TABLE public.reconciler_ancestors (
    project_id text NOT NULL,
    member text NOT NULL
);
CREATE TABLE public.reconciler_checked (
    project_id text NOT NULL,
    member text NOT NULL
);
CREATE TABLE public.reconciler_contents (
    digest text NOT NULL,
    content bytea NOT NULL
);
CREATE TABLE public.reconciler_conversation_events (
    agent_id text NOT NULL,
    user_id text NOT NULL,
    conversation_id text NOT NULL,
    number integer NOT NULL,
    event text NOT NULL
);
CREATE TABLE public.reconciler_conversation_state (
    agent_id text NOT NULL,
    user_id text NOT NULL,
    conversation_id text NOT NULL,
    key text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.reconciler_conversations (
    agent_id text NOT NULL,
    user_id text NOT NULL,
    conversation_id text NOT NULL,
    length integer NOT NULL,
    updated_at timestamp without time zone NOT NULL
);
CREATE TABLE public.reconciler_projects (
    id text NOT NULL,
    name text NOT NULL,
    environment text,
    revision integer NOT NULL,
    commit_id text,
    whole_commit_id text,
    rolled_back boolean NOT NULL,
    shallow_time bigint
);
CREATE TABLE public.reconciler_resources (
    kind text NOT NULL,
    id text NOT NULL,
    name text NOT NULL,
    project_id text,
    source text,
    spec text NOT NULL
);
CREATE TABLE public.reconciler_revisions (
    project_id text NOT NULL,
    number integer NOT NULL,
    applied_at timestamp without time zone NOT NULL,
    actor text NOT NULL,
    commit_id text,
    dirty boolean NOT NULL,
    whole boolean NOT NULL,
    restores integer,
    digest text NOT NULL,
    summary text NOT NULL,
    entries text NOT NULL
);
CREATE TABLE public.reconciler_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.sequential_agent_exec_order (
    id uuid NOT NULL,
    agent_id uuid NOT NULL,
    skill_id uuid NOT NULL,
    sequence_num integer NOT NULL
);
CREATE TABLE public.sequential_skill_exec_order (
    id uuid NOT NULL,
    parent_skill_id uuid NOT NULL,
    child_skill_id uuid NOT NULL,
    sequence_num integer NOT NULL
);
CREATE TABLE public.skill_skills (
    id uuid NOT NULL,
    parent_skill_id uuid NOT NULL,
    child_skill_id uuid NOT NULL
);
CREATE TABLE public.skill_tools (
    skill_id uuid NOT NULL,
    tool_id uuid NOT NULL
);
CREATE TABLE public.skills (
    id uuid NOT NULL,
    name character varying(255) NOT NULL,
    description text,
    instructions text NOT NULL,
    default_model character varying(255) NOT NULL,
    default_model_config json,
    temperature double precision,
    max_output_tokens integer,
    safety_settings json,
    exec_mode public.execmode,
    output_key character varying(255)
);
CREATE TABLE public.tools (
    id uuid NOT NULL,
    name character varying(255) NOT NULL,
    description text,
    type public.tooltype NOT NULL,
    python_function_id uuid,
    mcp_config_id uuid
);
CREATE TABLE public.users (
    id uuid NOT NULL,
    first_name character varying(255) NOT NULL,
    last_name character varying(255) NOT NULL,
    email character varying(255) NOT NULL,
    created_at timestamp without time zone,
    updated_at timestamp without time zone,
    is_active boolean
);
INSERT INTO public.agent_skills VALUES
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', '0ac015d2-b916-4659-a20f-e4488c689233'),
	('a00b816b-3a33-4b47-abd5-a2a169c7cecc', 'b6c59de0-201f-40ac-a201-c78084d34c6c'),
	('a00b816b-3a33-4b47-abd5-a2a169c7cecc', '7c297823-b78e-4eed-9b51-137c0121155a');
INSERT INTO public.agents VALUES
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'desk', 'Answers in the café, too ☕', 'Help the customers of {app:shop}. It''s 100% about books.
This one is {user:name}, and asks about {topic}.
', 'ACTIVE', 'gpt-4.1', '{}', 0.2, 1000, '[]', 'LLM', 'last_answer'),
	('d0dbbcae-6f3b-4b16-b628-2f05b08d9e1a', 'courier', 'Follows parcels.', 'Answer each question about a delivery, briefly and kindly.', 'ACTIVE', 'gpt-4.1', '{}', 0.2, 32000, '[]', 'LLM', NULL),
	('95c8cee7-4086-4b90-860f-df27d1ebfa75', 'order_updates', 'Tells customers about their orders.', '', 'ACTIVE', 'gpt-4.1', '{}', 0.2, 32000, '[]', 'LLM', NULL),
	('a00b816b-3a33-4b47-abd5-a2a169c7cecc', 'buyer', '', 'Buy what has sold out.', 'MAINTENANCE', 'openai/gpt-4.1-mini', '{"top_p": 0.9, "api_key": "made-up-model-key"}', 0.2, 4000, '[{"category": "HARM_CATEGORY_HARASSMENT", "threshold": "BLOCK_ONLY_HIGH"}]', 'SEQUENTIAL', NULL);
INSERT INTO public.connectors VALUES
	('1c062759-0ad4-4e3f-b61e-0f94b9bb7373', 'prices', 'custom', '{"api_key": "made-up-key-2", "retries": 1, "cache": true}', 'ACTIVE', '2026-12-31 19:51:18.231927', '2026-12-31 19:51:18.701191');
INSERT INTO public.mcp_configs VALUES
	('b64c623d-5241-4155-ae8d-4183654368eb', 'catalogue', 'http://localhost:8931/mcp', '{"headers": {"Authorization": "Bearer ${env:CATALOGUE_TOKEN}", "X-Shop": "made-up-header"}}');
INSERT INTO public.python_functions VALUES
	('8d35be0e-ed6d-42a4-92f5-b58c6614cd13', 'price_of', 'price_of', 'import json
from pathlib import Path


def price_of(title: str) -> dict:
    discount = json.loads(Path(__file__).with_name("discount.json").read_text())
    return {"title": title, "price": len(title) * 4 - discount["amount"]}
'),
	('36be9408-120b-481f-aa34-13f31e05cfd1', 'shelf', 'shelf', 'def shelf(title: str) -> str:
    return "Shelf 4"
'),
	('ec141008-8882-4569-b980-677690905ba8', 'courier.track', 'courier.track', 'from weni import Tool
from weni.responses import TextResponse


class Track(Tool):
    def execute(self, context):
        return TextResponse(data={"unit": context.constants["UNIT"]})
'),
	('d069c40b-7dce-40de-ad4b-2c988d4aa50f', 'order_updates.delayed', 'order_updates.delayed', 'from weni.rules import Rule


class Check(Rule):
    def execute(self, processed):
        return processed.data["state"] == "delayed"

    def get_template_variables(self, processed):
        return {}
'),
	('12864c50-ed3d-46d1-9769-9e1b42412cbb', 'order_updates.pre_processing', 'order_updates.pre_processing', 'from weni.preprocessor import PreProcessor, ProcessedData


class Read(PreProcessor):
    def process(self, context):
        return ProcessedData("tel:5550100", dict(context.payload))
'),
	('905cd80e-e6e2-43b5-9cf9-b24656c08606', 'order_updates.shipped', 'order_updates.shipped', 'from weni.rules import Rule


class Check(Rule):
    def execute(self, processed):
        return processed.data["state"] == "shipped"

    def get_template_variables(self, processed):
        return {}
');
INSERT INTO public.reconciler_agent_tools VALUES
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', '7e594f6d-da9b-451b-a21c-28935620c0c6'),
	('d0dbbcae-6f3b-4b16-b628-2f05b08d9e1a', 'c08efe57-eaa9-47bf-bf54-2f6992712925');
INSERT INTO public.reconciler_ancestors VALUES
	('e816344b15634d54879e90dea1511e7a', 'cd71bd888bbfa755abacebf36a821b7a71c73c6c'),
	('e816344b15634d54879e90dea1511e7a', '1adca0e1f284a296e74bce6990c178c9603ac273'),
	('e816344b15634d54879e90dea1511e7a', 'a5c291600e4a26a599a60b8377e8baed7f6de1b5'),
	('e816344b15634d54879e90dea1511e7a', '221b7b4c2e79db37f744f5d3a8031b28afad7bf8'),
	('e816344b15634d54879e90dea1511e7a', '6a1058a6e19fade4d002b7795f75d7b4326cf795'),
	('e816344b15634d54879e90dea1511e7a', '13b8d65870d16edd493d7155a5cd92bb0adb1d19');
INSERT INTO public.reconciler_checked VALUES
	('e816344b15634d54879e90dea1511e7a', 'a89ff43e18bb66fd728689d8e03d572f'),
	('e816344b15634d54879e90dea1511e7a', '6d9150f8384cd7d7ea538efaa7d5e413'),
	('e816344b15634d54879e90dea1511e7a', '226cd0a9a0eaa304bd379acf4557140d'),
	('e816344b15634d54879e90dea1511e7a', 'fa3d1c2f4900736d8c633df62d9d209b'),
	('e816344b15634d54879e90dea1511e7a', 'c2334e05726d652dc3bf52f5101086e5'),
	('e816344b15634d54879e90dea1511e7a', '08ebb09618c775ae3157d80881924048'),
	('e816344b15634d54879e90dea1511e7a', '1262c70e58d0198bbc54874a58c27e0f'),
	('e816344b15634d54879e90dea1511e7a', '31e10881abaca2ae9d51ed6ca0b24eae');
INSERT INTO public.reconciler_contents VALUES
	('1f5dc14909a5a67dc4ad7b40e8aef7db634a7442f0b87e9e9b56e49006827b80', '\x646566207368656c66287469746c653a2073747229202d3e207374723a0a2020202072657475726e20225368656c662034220a'),
	('2f9725efd9df8b3edf30d6fcd3bb64761387c15096df77bd18d677c4b5bc50a4', '\x696d706f7274206a736f6e0a66726f6d20706174686c696220696d706f727420506174680a0a0a6465662070726963655f6f66287469746c653a2073747229202d3e20646963743a0a20202020646973636f756e74203d206a736f6e2e6c6f6164732850617468285f5f66696c655f5f292e776974685f6e616d652822646973636f756e742e6a736f6e22292e726561645f746578742829290a2020202072657475726e207b227469746c65223a207469746c652c20227072696365223a206c656e287469746c6529202a2033202d20646973636f756e745b22616d6f756e74225d7d0a'),
	('5028c67873b673434ffdb3300dfa87c11203bc7454dfd8e85656b88fc24b8b9d', '\x7b22616d6f756e74223a20317d0a'),
	('51a3afba3a329044ea39383f049801f18c882e858480e3112510bd9bf875df06', '\x66726f6d2077656e6920696d706f727420546f6f6c0a66726f6d2077656e692e726573706f6e73657320696d706f72742054657874526573706f6e73650a0a0a636c61737320547261636b28546f6f6c293a0a2020202064656620657865637574652873656c662c20636f6e74657874293a0a202020202020202072657475726e2054657874526573706f6e736528646174613d7b22756e6974223a20636f6e746578742e636f6e7374616e74735b22554e4954225d7d290a'),
	('963c383fb16520b34432d05b56eb3d225542584c2afbca719f9011e0fc9808cf', '\x66726f6d2077656e692e72756c657320696d706f72742052756c650a0a0a636c61737320436865636b2852756c65293a0a2020202064656620657865637574652873656c662c2070726f636573736564293a0a202020202020202072657475726e2070726f6365737365642e646174615b227374617465225d203d3d202273686970706564220a0a20202020646566206765745f74656d706c6174655f7661726961626c65732873656c662c2070726f636573736564293a0a202020202020202072657475726e207b7d0a'),
	('c9389d17adbaf7a661b0ba55a1e86360b64435850c09b48183f4e34900c308b9', '\x5b7b2275726e223a202274656c3a35353530313030222c202264617461223a207b227374617465223a202273686970706564227d7d5d0a'),
	('da5a09ccc720b3190bff73ce5d4f56f0b05665e908a2008e3122c2673c0aa7ee', '\x66726f6d2077656e692e70726570726f636573736f7220696d706f72742050726550726f636573736f722c2050726f636573736564446174610a0a0a636c61737320526561642850726550726f636573736f72293a0a202020206465662070726f636573732873656c662c20636f6e74657874293a0a202020202020202072657475726e2050726f63657373656444617461282274656c3a35353530313030222c206469637428636f6e746578742e7061796c6f616429290a'),
	('e53711764809245bee550aeeacfc4a675653796914609ac297ffa1d27124de04', '\x66726f6d2077656e692e72756c657320696d706f72742052756c650a0a0a636c61737320436865636b2852756c65293a0a2020202064656620657865637574652873656c662c2070726f636573736564293a0a202020202020202072657475726e2070726f6365737365642e646174615b227374617465225d203d3d202264656c61796564220a0a20202020646566206765745f74656d706c6174655f7661726961626c65732873656c662c2070726f636573736564293a0a202020202020202072657475726e207b7d0a'),
	('ebf206bd17b40856161356787b67bd48f6d9f35bc882bc064dc65f140caf47fa', '\x7369783d3d312e31372e300a'),
	('1e6e8767c80674b0b38aca0f3bc374f72b82a26914960b830c9357a148cb9357', '\x7b22616d6f756e74223a20327d0a'),
	('9966442a7ad25026c534b72db278f0204f77f7cd92e6b7554951a17cdea87f6f', '\x696d706f7274206a736f6e0a66726f6d20706174686c696220696d706f727420506174680a0a0a6465662070726963655f6f66287469746c653a2073747229202d3e20646963743a0a20202020646973636f756e74203d206a736f6e2e6c6f6164732850617468285f5f66696c655f5f292e776974685f6e616d652822646973636f756e742e6a736f6e22292e726561645f746578742829290a2020202072657475726e207b227469746c65223a207469746c652c20227072696365223a206c656e287469746c6529202a2034202d20646973636f756e745b22616d6f756e74225d7d0a'),
	('ab891b024ebf9d8943026fbdfc1660c7f9a08f0f62543f7ed97e063c0f3e1f99', '\x646566207368656c6628293a2030');
INSERT INTO public.reconciler_conversation_events VALUES
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ana', 'prices', 1, '{"content": {"parts": [{"text": "Ol\u00e1!"}], "role": "user"}, "id": "0f85aca6-6fc5-435f-8d51-264380b0e803", "invocation_id": "e-39768ebb-81d0-46b3-9b47-2df6d5959d69", "author": "user", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": ""}, "timestamp": 1798746678.538361}'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ana', 'prices', 2, '{"model_version": "scripted", "content": {"parts": [{"text": "Hello, Zo\u00eb."}], "role": "model"}, "partial": false, "finish_reason": "STOP", "custom_metadata": {"wowbits_author": "5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae", "wowbits_speaker": "5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae"}, "usage_metadata": {"cached_content_token_count": 0, "candidates_token_count": 7, "prompt_token_count": 11, "total_token_count": 18}, "id": "37caba36-b020-4a30-a69a-4c0765536686", "invocation_id": "e-39768ebb-81d0-46b3-9b47-2df6d5959d69", "author": "front_desk", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "front_desk@1/front_desk@1", "output_for": ["front_desk@1/front_desk@1"], "message_as_output": true}, "branch": "front_desk@4a77729e853b", "timestamp": 1798746678.5546556}'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ana', 'prices', 3, '{"id": "d3c50f71-5c5b-4622-8b86-a7e11c36fb00", "invocation_id": "e-39768ebb-81d0-46b3-9b47-2df6d5959d69", "author": "front_desk", "actions": {"state_delta": {"last_answer": "Hello, Zo\u00eb."}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "front_desk@1"}, "timestamp": 1798746678.5587628}'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ana', 'prices', 4, '{"content": {"parts": [{"text": "What does Ulysses cost?"}], "role": "user"}, "id": "d6ccb7ed-4922-4e95-82d3-c32010489d30", "invocation_id": "e-f80e6c99-2861-4269-a717-9bbd021e13ae", "author": "user", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": ""}, "timestamp": 1798746678.5752864}'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ana', 'prices', 5, '{"model_version": "scripted", "content": {"parts": [{"function_call": {"id": "call_0", "args": {"title": "Ulysses"}, "name": "price_of"}}], "role": "model"}, "partial": false, "finish_reason": "STOP", "custom_metadata": {"wowbits_author": "5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae", "wowbits_speaker": "5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae"}, "usage_metadata": {"cached_content_token_count": 0, "candidates_token_count": 7, "prompt_token_count": 11, "total_token_count": 18}, "id": "29b37131-810e-4ef4-b7b8-527307498ae6", "invocation_id": "e-f80e6c99-2861-4269-a717-9bbd021e13ae", "author": "front_desk", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "front_desk@1/front_desk@1"}, "long_running_tool_ids": [], "branch": "front_desk@ecbc281a252a", "timestamp": 1798746678.5897768}'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ana', 'prices', 6, '{"content": {"parts": [{"function_response": {"id": "call_0", "name": "price_of", "response": {"title": "Ulysses", "price": 20}}}], "role": "user"}, "id": "fc7d7b05-6270-4d9c-bdf8-8ffcba502e84", "invocation_id": "e-f80e6c99-2861-4269-a717-9bbd021e13ae", "author": "front_desk", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "front_desk@1/front_desk@1"}, "branch": "front_desk@ecbc281a252a", "timestamp": 1798746678.5943053}'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ana', 'prices', 7, '{"model_version": "scripted", "content": {"parts": [{"text": "It costs 20."}], "role": "model"}, "partial": false, "finish_reason": "STOP", "custom_metadata": {"wowbits_author": "5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae", "wowbits_speaker": "5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae"}, "usage_metadata": {"cached_content_token_count": 0, "candidates_token_count": 7, "prompt_token_count": 11, "total_token_count": 18}, "id": "935449a8-6d31-402f-873a-4b642ae755e5", "invocation_id": "e-f80e6c99-2861-4269-a717-9bbd021e13ae", "author": "front_desk", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "front_desk@1/front_desk@1", "output_for": ["front_desk@1/front_desk@1"], "message_as_output": true}, "branch": "front_desk@ecbc281a252a", "timestamp": 1798746678.6081681}'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ana', 'prices', 8, '{"id": "9371ac53-450a-415e-afeb-c1237672a65e", "invocation_id": "e-f80e6c99-2861-4269-a717-9bbd021e13ae", "author": "front_desk", "actions": {"state_delta": {"last_answer": "It costs 20."}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "front_desk@1"}, "timestamp": 1798746678.6122544}'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ben', 'whales', 1, '{"content": {"parts": [{"text": "Have you a book about whales?"}], "role": "user"}, "id": "ea20d49b-2884-41b6-8ff1-4be896416124", "invocation_id": "e-a7c9a42d-0d99-4cbd-9232-538e4b9ee26d", "author": "user", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": ""}, "timestamp": 1798746679.6305654}'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ben', 'whales', 2, '{"model_version": "scripted", "content": {"parts": [{"function_call": {"id": "call_0", "args": {"request": "Find Moby-Dick"}, "name": "librarian"}}, {"function_call": {"id": "call_1", "args": {"title": "Moby-Dick"}, "name": "price_of"}}], "role": "model"}, "partial": false, "finish_reason": "STOP", "custom_metadata": {"wowbits_author": "5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae", "wowbits_speaker": "5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae"}, "usage_metadata": {"cached_content_token_count": 0, "candidates_token_count": 7, "prompt_token_count": 11, "total_token_count": 18}, "id": "324f08d1-4ce6-48fc-9ab6-e59e062b971f", "invocation_id": "e-a7c9a42d-0d99-4cbd-9232-538e4b9ee26d", "author": "desk", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "desk@1/desk@1"}, "long_running_tool_ids": [], "branch": "desk@71b74ebb0a24", "timestamp": 1798746679.6465461}'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ben', 'whales', 3, '{"model_version": "scripted", "content": {"parts": [{"function_call": {"id": "call_0", "args": {"title": "Moby-Dick"}, "name": "find_book"}}], "role": "model"}, "partial": false, "finish_reason": "STOP", "custom_metadata": {"wowbits_author": "0ac015d2-b916-4659-a20f-e4488c689233"}, "usage_metadata": {"cached_content_token_count": 0, "candidates_token_count": 7, "prompt_token_count": 11, "total_token_count": 18}, "id": "9e79eefe-f0f4-4665-a752-8f873c50e3a2", "invocation_id": "e-a7c9a42d-0d99-4cbd-9232-538e4b9ee26d", "author": "librarian", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "desk@1/desk@1/librarian@1"}, "long_running_tool_ids": [], "branch": "librarian@85e9c417697f", "timestamp": 1798746679.6617064}'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ben', 'whales', 4, '{"content": {"parts": [{"function_response": {"id": "call_0", "name": "find_book", "response": {"result": "Shelf 4"}}}], "role": "user"}, "id": "9154f841-0af5-4b69-8635-f1eccfbbcf9d", "invocation_id": "e-a7c9a42d-0d99-4cbd-9232-538e4b9ee26d", "author": "librarian", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "desk@1/desk@1/librarian@1"}, "branch": "librarian@85e9c417697f", "timestamp": 1798746679.6665564}'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ben', 'whales', 6, '{"content": {"parts": [{"function_response": {"id": "call_0", "name": "librarian", "response": {"result": "Shelf 4."}}}, {"function_response": {"id": "call_1", "name": "price_of", "response": {"title": "Moby-Dick", "price": 34}}}], "role": "user"}, "id": "7e73a398-45cb-42b0-a9b7-b61864b95de5", "invocation_id": "e-a7c9a42d-0d99-4cbd-9232-538e4b9ee26d", "author": "desk", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "desk@1/desk@1"}, "branch": "desk@71b74ebb0a24", "timestamp": 1798746679.684309}'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ben', 'whales', 8, '{"id": "dc1fc132-cc11-4d79-8e96-f978b0ef4d82", "invocation_id": "e-a7c9a42d-0d99-4cbd-9232-538e4b9ee26d", "author": "desk", "actions": {"state_delta": {"last_answer": "It is on shelf 4, and costs 34."}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "desk@1"}, "timestamp": 1798746679.7017272}'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ben', 'whales', 5, '{"model_version": "scripted", "content": {"parts": [{"text": "Shelf 4."}], "role": "model"}, "partial": false, "finish_reason": "STOP", "custom_metadata": {"wowbits_author": "0ac015d2-b916-4659-a20f-e4488c689233"}, "usage_metadata": {"cached_content_token_count": 0, "candidates_token_count": 7, "prompt_token_count": 11, "total_token_count": 18}, "id": "ee59eb98-ff8c-4015-bbef-afd59c84d6da", "invocation_id": "e-a7c9a42d-0d99-4cbd-9232-538e4b9ee26d", "author": "librarian", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "desk@1/desk@1/librarian@1", "output_for": ["desk@1/desk@1/librarian@1"], "message_as_output": true}, "branch": "librarian@85e9c417697f", "timestamp": 1798746679.6797755}'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ben', 'whales', 7, '{"model_version": "scripted", "content": {"parts": [{"text": "It is on shelf 4, and costs 34."}], "role": "model"}, "partial": false, "finish_reason": "STOP", "custom_metadata": {"wowbits_author": "5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae", "wowbits_speaker": "5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae"}, "usage_metadata": {"cached_content_token_count": 0, "candidates_token_count": 7, "prompt_token_count": 11, "total_token_count": 18}, "id": "3633ddb0-21fa-427e-9a7a-b2b9a510c344", "invocation_id": "e-a7c9a42d-0d99-4cbd-9232-538e4b9ee26d", "author": "desk", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "desk@1/desk@1", "output_for": ["desk@1/desk@1"], "message_as_output": true}, "branch": "desk@71b74ebb0a24", "timestamp": 1798746679.6974678}');
INSERT INTO public.reconciler_conversation_state VALUES
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', '', '', 'app:shop', '"Quire"'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ana', 'prices', 'topic', '"prices"'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ana', '', 'user:name', '"Zo\u00eb"'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ana', 'prices', 'last_answer', '"It costs 20."'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ben', 'whales', 'last_answer', '"It is on shelf 4, and costs 34."');
INSERT INTO public.reconciler_conversations VALUES
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ana', 'prices', 8, '2026-12-31 19:51:18.612514'),
	('5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'ben', 'whales', 8, '2026-12-31 19:51:19.702014');
INSERT INTO public.reconciler_projects VALUES
	('e816344b15634d54879e90dea1511e7a', 'bookshop', 'prod', 11, 'afd9b57ff835fe5220528177fcdb0b7c75194606', 'afd9b57ff835fe5220528177fcdb0b7c75194606', false, NULL);
INSERT INTO public.reconciler_resources VALUES
	('mcp', 'b64c623d-5241-4155-ae8d-4183654368eb', 'catalogue', 'e816344b15634d54879e90dea1511e7a', 'agents.yaml', '{"config":{"headers":{"Authorization":"Bearer ${env:CATALOGUE_TOKEN}","X-Shop":"made-up-header"}},"protect":false,"url":"http://localhost:8931/mcp"}'),
	('tool', 'cb62350b-df99-4b17-859a-a3e4c9516b7a', 'find_book', 'e816344b15634d54879e90dea1511e7a', 'agents.yaml', '{"apm":false,"description":"find_book tool","mcp_config_name":null,"protect":false,"python_function_name":"shelf","type":"PYTHON_FUNCTION","weni":{}}'),
	('tool', 'f696c52c-a13a-4a3c-b662-bd6596c1937a', 'search_catalogue', 'e816344b15634d54879e90dea1511e7a', 'agents.yaml', '{"apm":false,"description":"search_catalogue tool","mcp_config_name":"catalogue","protect":false,"python_function_name":null,"type":"MCP_SERVER","weni":{}}'),
	('skill', 'ac46ac93-9d4d-4bc3-9e74-3dbd872020a6', 'gift_wrap', 'e816344b15634d54879e90dea1511e7a', 'agents.yaml', '{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Wrap the book.","protect":false,"skills":[],"tools":[]}'),
	('function', '8d35be0e-ed6d-42a4-92f5-b58c6614cd13', 'price_of', 'e816344b15634d54879e90dea1511e7a', 'functions/price_of/main.py', '{"entrypoint":"main.py:price_of","files":{"discount.json":"1e6e8767c80674b0b38aca0f3bc374f72b82a26914960b830c9357a148cb9357","main.py":"9966442a7ad25026c534b72db278f0204f77f7cd92e6b7554951a17cdea87f6f"},"private_files":["discount.json"],"protect":false}'),
	('connector', '1c062759-0ad4-4e3f-b61e-0f94b9bb7373', 'prices', 'e816344b15634d54879e90dea1511e7a', 'agents.yaml', '{"config":{"api_key":"made-up-key-2","cache":true,"retries":1},"protect":true,"provider":"custom","status":"ACTIVE"}'),
	('skill', '7c297823-b78e-4eed-9b51-137c0121155a', 'order', 'e816344b15634d54879e90dea1511e7a', 'agents.yaml', '{"config":{"exec_mode":"parallel","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Order the cheapest offer.","protect":false,"skills":["librarian"],"tools":[]}'),
	('tool', '7e594f6d-da9b-451b-a21c-28935620c0c6', 'price_of', 'e816344b15634d54879e90dea1511e7a', 'agents.yaml', '{"apm":true,"description":"Gives the price of a book.","mcp_config_name":null,"protect":false,"python_function_name":"price_of","type":"PYTHON_FUNCTION","weni":{}}'),
	('agent', '5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae', 'desk', 'e816344b15634d54879e90dea1511e7a', 'agents.yaml', '{"config":{"exec_mode":"llm","max_output_tokens":1000,"model":"gpt-4.1","model_config":{},"output_key":"last_answer","safety_settings":[],"temperature":0.2},"description":"Answers in the caf\u00e9, too \u2615","guardrails":["Never promise a refund."],"instructions":"Help the customers of {app:shop}. It''s 100% about books.\nThis one is {user:name}, and asks about {topic}.\n","protect":false,"routing":{"default":true,"keywords":["book","price"]},"skills":["librarian"],"status":"ACTIVE","tools":["price_of"],"weni":{}}'),
	('skill', 'b6c59de0-201f-40ac-a201-c78084d34c6c', 'research', 'e816344b15634d54879e90dea1511e7a', 'agents.yaml', '{"config":{"exec_mode":"sequential","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Search, then compare.","protect":false,"skills":["search","weigh"],"tools":[]}'),
	('function', '36be9408-120b-481f-aa34-13f31e05cfd1', 'shelf', 'e816344b15634d54879e90dea1511e7a', 'functions/shelf.py', '{"entrypoint":"shelf.py:shelf","files":{"shelf.py":"1f5dc14909a5a67dc4ad7b40e8aef7db634a7442f0b87e9e9b56e49006827b80"},"private_files":[],"protect":false}'),
	('skill', '9442f45e-6c54-42f5-9a02-7634cdfe684e', 'weigh', 'e816344b15634d54879e90dea1511e7a', 'agents.yaml', '{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Compare the offers in {found}.","protect":false,"skills":[],"tools":[]}'),
	('skill', '0ac015d2-b916-4659-a20f-e4488c689233', 'librarian', 'e816344b15634d54879e90dea1511e7a', 'agents.yaml', '{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Knows every shelf.","guardrails":[],"instructions":"Find books on the shelves.","protect":false,"skills":[],"tools":["find_book"]}'),
	('skill', 'a9be427f-9875-4d29-86c3-9ea108ae28b1', 'search', 'e816344b15634d54879e90dea1511e7a', 'agents.yaml', '{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":"found","safety_settings":[],"temperature":0.0},"description":"","guardrails":[],"instructions":"Search the catalogue.","protect":false,"skills":[],"tools":["search_catalogue"]}'),
	('agent', 'a00b816b-3a33-4b47-abd5-a2a169c7cecc', 'buyer', 'e816344b15634d54879e90dea1511e7a', 'agents.yaml', '{"config":{"exec_mode":"sequential","max_output_tokens":4000,"model":"openai/gpt-4.1-mini","model_config":{"api_key":"made-up-model-key","top_p":0.9},"output_key":null,"safety_settings":[{"category":"HARM_CATEGORY_HARASSMENT","threshold":"BLOCK_ONLY_HIGH"}],"temperature":0.2},"description":"","guardrails":[],"instructions":"Buy what has sold out.","protect":false,"routing":{"default":false,"keywords":[]},"skills":["research","order"],"status":"MAINTENANCE","tools":[],"weni":{}}'),
	('function', 'ec141008-8882-4569-b980-677690905ba8', 'courier.track', 'e816344b15634d54879e90dea1511e7a', 'weni/agent_definition.yaml', '{"entrypoint":"main.py:Track","files":{"main.py":"51a3afba3a329044ea39383f049801f18c882e858480e3112510bd9bf875df06","requirements.txt":"ebf206bd17b40856161356787b67bd48f6d9f35bc882bc064dc65f140caf47fa"},"private_files":[],"protect":false}'),
	('function', '905cd80e-e6e2-43b5-9cf9-b24656c08606', 'order_updates.shipped', 'e816344b15634d54879e90dea1511e7a', 'weni/agent_definition.yaml', '{"entrypoint":"main.py:Check","files":{"main.py":"963c383fb16520b34432d05b56eb3d225542584c2afbca719f9011e0fc9808cf"},"private_files":[],"protect":false}'),
	('function', 'd069c40b-7dce-40de-ad4b-2c988d4aa50f', 'order_updates.delayed', 'e816344b15634d54879e90dea1511e7a', 'weni/agent_definition.yaml', '{"entrypoint":"main.py:Check","files":{"main.py":"e53711764809245bee550aeeacfc4a675653796914609ac297ffa1d27124de04"},"private_files":[],"protect":false}'),
	('function', '12864c50-ed3d-46d1-9769-9e1b42412cbb', 'order_updates.pre_processing', 'e816344b15634d54879e90dea1511e7a', 'weni/agent_definition.yaml', '{"entrypoint":"processing.py:Read","files":{"examples.json":"c9389d17adbaf7a661b0ba55a1e86360b64435850c09b48183f4e34900c308b9","processing.py":"da5a09ccc720b3190bff73ce5d4f56f0b05665e908a2008e3122c2673c0aa7ee"},"private_files":[],"protect":false}'),
	('tool', 'c08efe57-eaa9-47bf-bf54-2f6992712925', 'courier.track', 'e816344b15634d54879e90dea1511e7a', 'weni/agent_definition.yaml', '{"apm":false,"description":"Finds a parcel.","mcp_config_name":null,"protect":false,"python_function_name":"courier.track","type":"PYTHON_FUNCTION","weni":{"key":"track","name":"Track Parcel","parameters":{"city":{"contact_field":true,"description":"Where to.","type":"string"},"code":{"description":"Its code.","required":true,"type":"string"}}}}'),
	('agent', 'd0dbbcae-6f3b-4b16-b628-2f05b08d9e1a', 'courier', 'e816344b15634d54879e90dea1511e7a', 'weni/agent_definition.yaml', '{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Follows parcels.","guardrails":["Never tell one customer about the parcel of another."],"instructions":"Answer each question about a delivery, briefly and kindly.","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":["courier.track"],"weni":{"components":[{"instructions":"Offer the next step.","type":"quick_replies"}],"constants":{"SPEED":{"default":"slow","label":"Speed","options":[{"label":"Slow","value":"slow"},{"label":"Fast","value":"fast"}],"required":false,"type":"select"},"UNIT":{"default":"lb","label":"Unit","max_length":9,"required":true,"type":"text"}},"credentials":{"api_key":{"is_confidential":true,"label":"API key","placeholder":"Your key"}},"name":"Courier"}}'),
	('agent', '95c8cee7-4086-4b90-860f-df27d1ebfa75', 'order_updates', 'e816344b15634d54879e90dea1511e7a', 'weni/agent_definition.yaml', '{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Tells customers about their orders.","guardrails":[],"instructions":"","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":[],"weni":{"language":"pt_BR","name":"Order Updates","pre_processing":{"function":"order_updates.pre_processing","result_examples_file":"examples.json"},"rules":[{"display_name":"Shipped","example":"Your order has left.","function":"order_updates.shipped","key":"shipped","start_condition":"The order has left.","template":"order_shipped"},{"display_name":"Delayed","function":"order_updates.delayed","key":"delayed","start_condition":"The order is late.","template":"order_delayed"}]}}');
INSERT INTO public.reconciler_revisions VALUES
	('e816344b15634d54879e90dea1511e7a', 1, '2026-12-31 19:51:18.260871', 'ada', 'cd71bd888bbfa755abacebf36a821b7a71c73c6c', false, true, NULL, '5b48b16f7d7cda10f0a8939370ce21dc12d1c098bd6bc90afdcced6f9e56ce97', '{"create": 21, "update": 0, "delete": 0, "adopt": 0, "rename": 0, "forget": 0}', '[{"action":"create","address":["function","courier.track"],"affects":["courier"],"after":{"entrypoint":"main.py:Track","files":{"main.py":"51a3afba3a329044ea39383f049801f18c882e858480e3112510bd9bf875df06","requirements.txt":"ebf206bd17b40856161356787b67bd48f6d9f35bc882bc064dc65f140caf47fa"},"private_files":[],"protect":false},"id":"ec141008-8882-4569-b980-677690905ba8","owned":true},{"action":"create","address":["function","order_updates.delayed"],"affects":["order_updates"],"after":{"entrypoint":"main.py:Check","files":{"main.py":"e53711764809245bee550aeeacfc4a675653796914609ac297ffa1d27124de04"},"private_files":[],"protect":false},"id":"d069c40b-7dce-40de-ad4b-2c988d4aa50f","owned":true},{"action":"create","address":["function","order_updates.pre_processing"],"affects":["order_updates"],"after":{"entrypoint":"processing.py:Read","files":{"examples.json":"c9389d17adbaf7a661b0ba55a1e86360b64435850c09b48183f4e34900c308b9","processing.py":"da5a09ccc720b3190bff73ce5d4f56f0b05665e908a2008e3122c2673c0aa7ee"},"private_files":[],"protect":false},"id":"12864c50-ed3d-46d1-9769-9e1b42412cbb","owned":true},{"action":"create","address":["function","order_updates.shipped"],"affects":["order_updates"],"after":{"entrypoint":"main.py:Check","files":{"main.py":"963c383fb16520b34432d05b56eb3d225542584c2afbca719f9011e0fc9808cf"},"private_files":[],"protect":false},"id":"905cd80e-e6e2-43b5-9cf9-b24656c08606","owned":true},{"action":"create","address":["function","price_of"],"affects":["front_desk"],"after":{"entrypoint":"main.py:price_of","files":{"discount.json":"5028c67873b673434ffdb3300dfa87c11203bc7454dfd8e85656b88fc24b8b9d","main.py":"2f9725efd9df8b3edf30d6fcd3bb64761387c15096df77bd18d677c4b5bc50a4"},"private_files":["discount.json"],"protect":false},"id":"8d35be0e-ed6d-42a4-92f5-b58c6614cd13","owned":true},{"action":"create","address":["function","shelf"],"affects":["buyer","front_desk"],"after":{"entrypoint":"shelf.py:shelf","files":{"shelf.py":"1f5dc14909a5a67dc4ad7b40e8aef7db634a7442f0b87e9e9b56e49006827b80"},"private_files":[],"protect":false},"id":"36be9408-120b-481f-aa34-13f31e05cfd1","owned":true},{"action":"create","address":["mcp","catalogue"],"affects":["buyer"],"after":{"config":{"headers":{"Authorization":"Bearer ${env:CATALOGUE_TOKEN}","X-Shop":"made-up-header"}},"protect":false,"url":"http://localhost:8931/mcp"},"id":"b64c623d-5241-4155-ae8d-4183654368eb","owned":true},{"action":"create","address":["connector","prices"],"affects":["buyer","courier","front_desk","order_updates"],"after":{"config":{"api_key":"made-up-key-1","cache":true,"retries":1},"protect":true,"provider":"custom","status":"ACTIVE"},"id":"1c062759-0ad4-4e3f-b61e-0f94b9bb7373","owned":true},{"action":"create","address":["tool","courier.track"],"affects":["courier"],"after":{"apm":false,"description":"Finds a parcel.","mcp_config_name":null,"protect":false,"python_function_name":"courier.track","type":"PYTHON_FUNCTION","weni":{"key":"track","name":"Track Parcel","parameters":{"city":{"contact_field":true,"description":"Where to.","type":"string"},"code":{"description":"Its code.","required":true,"type":"string"}}}},"id":"c08efe57-eaa9-47bf-bf54-2f6992712925","owned":true},{"action":"create","address":["tool","find_book"],"affects":["buyer","front_desk"],"after":{"apm":false,"description":"find_book tool","mcp_config_name":null,"protect":false,"python_function_name":"shelf","type":"PYTHON_FUNCTION","weni":{}},"id":"cb62350b-df99-4b17-859a-a3e4c9516b7a","owned":true},{"action":"create","address":["tool","price_of"],"affects":["front_desk"],"after":{"apm":false,"description":"Gives the price of a book.","mcp_config_name":null,"protect":false,"python_function_name":"price_of","type":"PYTHON_FUNCTION","weni":{}},"id":"7e594f6d-da9b-451b-a21c-28935620c0c6","owned":true},{"action":"create","address":["tool","search_catalogue"],"affects":["buyer"],"after":{"apm":false,"description":"search_catalogue tool","mcp_config_name":"catalogue","protect":false,"python_function_name":null,"type":"MCP_SERVER","weni":{}},"id":"f696c52c-a13a-4a3c-b662-bd6596c1937a","owned":true},{"action":"create","address":["skill","compare"],"affects":["buyer"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Compare the offers in {found}.","protect":false,"skills":[],"tools":[]},"id":"9442f45e-6c54-42f5-9a02-7634cdfe684e","owned":true},{"action":"create","address":["skill","librarian"],"affects":["buyer","front_desk"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Knows the shelves.","guardrails":[],"instructions":"Find books on the shelves.","protect":false,"skills":[],"tools":["find_book"]},"id":"0ac015d2-b916-4659-a20f-e4488c689233","owned":true},{"action":"create","address":["skill","order"],"affects":["buyer"],"after":{"config":{"exec_mode":"parallel","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Order the best offer.","protect":false,"skills":["librarian"],"tools":[]},"id":"7c297823-b78e-4eed-9b51-137c0121155a","owned":true},{"action":"create","address":["skill","research"],"affects":["buyer"],"after":{"config":{"exec_mode":"sequential","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Search, then compare.","protect":false,"skills":["search","compare"],"tools":[]},"id":"b6c59de0-201f-40ac-a201-c78084d34c6c","owned":true},{"action":"create","address":["skill","search"],"affects":["buyer"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":"found","safety_settings":[],"temperature":0.0},"description":"","guardrails":[],"instructions":"Search the catalogue.","protect":false,"skills":[],"tools":["search_catalogue"]},"id":"a9be427f-9875-4d29-86c3-9ea108ae28b1","owned":true},{"action":"create","address":["agent","buyer"],"affects":["buyer"],"after":{"config":{"exec_mode":"sequential","max_output_tokens":4000,"model":"openai/gpt-4.1-mini","model_config":{"api_key":"made-up-model-key","top_p":0.9},"output_key":null,"safety_settings":[{"category":"HARM_CATEGORY_HARASSMENT","threshold":"BLOCK_ONLY_HIGH"}],"temperature":0.2},"description":"","guardrails":[],"instructions":"Buy what is missing.","protect":false,"routing":{"default":false,"keywords":[]},"skills":["research","order"],"status":"MAINTENANCE","tools":[],"weni":{}},"id":"a00b816b-3a33-4b47-abd5-a2a169c7cecc","owned":true},{"action":"create","address":["agent","courier"],"affects":["courier"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Follows parcels.","guardrails":["Never tell one customer about the parcel of another."],"instructions":"Answer each question about a delivery, briefly and kindly.","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":["courier.track"],"weni":{"components":[{"instructions":"Offer the next step.","type":"quick_replies"}],"constants":{"SPEED":{"default":"slow","label":"Speed","options":[{"label":"Slow","value":"slow"},{"label":"Fast","value":"fast"}],"required":false,"type":"select"},"UNIT":{"default":"kg","label":"Unit","max_length":9,"required":true,"type":"text"}},"credentials":{"api_key":{"is_confidential":true,"label":"API key","placeholder":"Your key"}},"name":"Courier"}},"id":"d0dbbcae-6f3b-4b16-b628-2f05b08d9e1a","owned":true},{"action":"create","address":["agent","front_desk"],"affects":["front_desk"],"after":{"config":{"exec_mode":"llm","max_output_tokens":1000,"model":"gpt-4.1","model_config":{},"output_key":"last_answer","safety_settings":[],"temperature":0.2},"description":"Answers in the caf\u00e9, too \u2615","guardrails":["Never promise a refund."],"instructions":"Help the customers of {app:shop}. It''s 100% about books.\nThis one is {user:name}, and asks about {topic}.\n","protect":false,"routing":{"default":true,"keywords":["book","price"]},"skills":["librarian"],"status":"ACTIVE","tools":["price_of"],"weni":{}},"id":"5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae","owned":true},{"action":"create","address":["agent","order_updates"],"affects":["order_updates"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Tells customers about their orders.","guardrails":[],"instructions":"","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":[],"weni":{"language":"pt_BR","name":"Order Updates","pre_processing":{"function":"order_updates.pre_processing","result_examples_file":"examples.json"},"rules":[{"display_name":"Shipped","example":"Your order has left.","function":"order_updates.shipped","key":"shipped","start_condition":"The order has left.","template":"order_shipped"},{"display_name":"Delayed","function":"order_updates.delayed","key":"delayed","start_condition":"The order is late.","template":"order_delayed"}]}},"id":"95c8cee7-4086-4b90-860f-df27d1ebfa75","owned":true}]'),
	('e816344b15634d54879e90dea1511e7a', 2, '2026-12-31 19:51:18.712312', 'ada', '1adca0e1f284a296e74bce6990c178c9603ac273', false, true, NULL, '3a525feb66c19d38fbfbb53e8a4efb5067274b7021fb6381f64b89a035694365', '{"create": 0, "update": 4, "delete": 0, "adopt": 0, "rename": 0, "forget": 0}', '[{"action":"update","address":["function","price_of"],"affects":["front_desk"],"after":{"entrypoint":"main.py:price_of","files":{"discount.json":"1e6e8767c80674b0b38aca0f3bc374f72b82a26914960b830c9357a148cb9357","main.py":"9966442a7ad25026c534b72db278f0204f77f7cd92e6b7554951a17cdea87f6f"},"private_files":["discount.json"],"protect":false},"before":{"entrypoint":"main.py:price_of","files":{"discount.json":"5028c67873b673434ffdb3300dfa87c11203bc7454dfd8e85656b88fc24b8b9d","main.py":"2f9725efd9df8b3edf30d6fcd3bb64761387c15096df77bd18d677c4b5bc50a4"},"private_files":["discount.json"],"protect":false},"id":"8d35be0e-ed6d-42a4-92f5-b58c6614cd13","owned":true,"prior":["price_of",true,false]},{"action":"update","address":["connector","prices"],"affects":["buyer","courier","front_desk","order_updates"],"after":{"config":{"api_key":"made-up-key-2","cache":true,"retries":1},"protect":true,"provider":"custom","status":"ACTIVE"},"before":{"config":{"api_key":"made-up-key-1","cache":true,"retries":1},"protect":true,"provider":"custom","status":"ACTIVE"},"id":"1c062759-0ad4-4e3f-b61e-0f94b9bb7373","owned":true,"prior":["prices",true,false]},{"action":"update","address":["skill","order"],"affects":["buyer"],"after":{"config":{"exec_mode":"parallel","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Order the cheapest offer.","protect":false,"skills":["librarian"],"tools":[]},"before":{"config":{"exec_mode":"parallel","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Order the best offer.","protect":false,"skills":["librarian"],"tools":[]},"id":"7c297823-b78e-4eed-9b51-137c0121155a","owned":true,"prior":["order",true,false]},{"action":"update","address":["agent","courier"],"affects":["courier"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Follows parcels.","guardrails":["Never tell one customer about the parcel of another."],"instructions":"Answer each question about a delivery, briefly and kindly.","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":["courier.track"],"weni":{"components":[{"instructions":"Offer the next step.","type":"quick_replies"}],"constants":{"SPEED":{"default":"slow","label":"Speed","options":[{"label":"Slow","value":"slow"},{"label":"Fast","value":"fast"}],"required":false,"type":"select"},"UNIT":{"default":"lb","label":"Unit","max_length":9,"required":true,"type":"text"}},"credentials":{"api_key":{"is_confidential":true,"label":"API key","placeholder":"Your key"}},"name":"Courier"}},"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Follows parcels.","guardrails":["Never tell one customer about the parcel of another."],"instructions":"Answer each question about a delivery, briefly and kindly.","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":["courier.track"],"weni":{"components":[{"instructions":"Offer the next step.","type":"quick_replies"}],"constants":{"SPEED":{"default":"slow","label":"Speed","options":[{"label":"Slow","value":"slow"},{"label":"Fast","value":"fast"}],"required":false,"type":"select"},"UNIT":{"default":"kg","label":"Unit","max_length":9,"required":true,"type":"text"}},"credentials":{"api_key":{"is_confidential":true,"label":"API key","placeholder":"Your key"}},"name":"Courier"}},"id":"d0dbbcae-6f3b-4b16-b628-2f05b08d9e1a","owned":true,"prior":["courier",true,false]}]'),
	('e816344b15634d54879e90dea1511e7a', 3, '2026-12-31 19:51:18.774305', 'ada', '1adca0e1f284a296e74bce6990c178c9603ac273', false, false, NULL, 'e85d30c36540a85f274a4903da20f9b3adf95a7a448fec447d69c0a01df9ee69', '{"create": 0, "update": 1, "delete": 0, "adopt": 0, "rename": 0, "forget": 0}', '[{"action":"update","address":["tool","price_of"],"affects":["front_desk"],"after":{"apm":true,"description":"Gives the price of a book.","mcp_config_name":null,"protect":false,"python_function_name":"price_of","type":"PYTHON_FUNCTION","weni":{}},"before":{"apm":false,"description":"Gives the price of a book.","mcp_config_name":null,"protect":false,"python_function_name":"price_of","type":"PYTHON_FUNCTION","weni":{}},"id":"7e594f6d-da9b-451b-a21c-28935620c0c6","owned":true,"prior":["price_of",true,false]}]'),
	('e816344b15634d54879e90dea1511e7a', 4, '2026-12-31 19:51:18.849963', 'ada', 'a5c291600e4a26a599a60b8377e8baed7f6de1b5', false, true, NULL, '779dcdc614a169e9147da6f51be2fe7e732ddc6628422111c489718862addeec', '{"create": 0, "update": 0, "delete": 0, "adopt": 0, "rename": 2, "forget": 0}', '[{"action":"rename","address":["skill","weigh"],"affects":["buyer"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Compare the offers in {found}.","protect":false,"skills":[],"tools":[]},"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Compare the offers in {found}.","protect":false,"skills":[],"tools":[]},"id":"9442f45e-6c54-42f5-9a02-7634cdfe684e","owned":true,"previous":["skill","compare"],"prior":["compare",true,false]},{"action":"rename","address":["agent","desk"],"affects":["desk"],"after":{"config":{"exec_mode":"llm","max_output_tokens":1000,"model":"gpt-4.1","model_config":{},"output_key":"last_answer","safety_settings":[],"temperature":0.2},"description":"Answers in the caf\u00e9, too \u2615","guardrails":["Never promise a refund."],"instructions":"Help the customers of {app:shop}. It''s 100% about books.\nThis one is {user:name}, and asks about {topic}.\n","protect":false,"routing":{"default":true,"keywords":["book","price"]},"skills":["librarian"],"status":"ACTIVE","tools":["price_of"],"weni":{}},"before":{"config":{"exec_mode":"llm","max_output_tokens":1000,"model":"gpt-4.1","model_config":{},"output_key":"last_answer","safety_settings":[],"temperature":0.2},"description":"Answers in the caf\u00e9, too \u2615","guardrails":["Never promise a refund."],"instructions":"Help the customers of {app:shop}. It''s 100% about books.\nThis one is {user:name}, and asks about {topic}.\n","protect":false,"routing":{"default":true,"keywords":["book","price"]},"skills":["librarian"],"status":"ACTIVE","tools":["price_of"],"weni":{}},"id":"5cb1da57-cc4e-450d-9959-7bd8ffe4c4ae","owned":true,"previous":["agent","front_desk"],"prior":["front_desk",true,false]}]'),
	('e816344b15634d54879e90dea1511e7a', 5, '2026-12-31 19:51:18.941013', 'ada', 'a5c291600e4a26a599a60b8377e8baed7f6de1b5', false, true, NULL, 'da27e0536671346e48ea8e408b0ef967174e4f00323eff2314fc172f834bc695', '{"create": 0, "update": 2, "delete": 0, "adopt": 0, "rename": 0, "forget": 0}', '[{"action":"update","address":["function","shelf"],"affects":["buyer","desk"],"after":{"entrypoint":"shelf.py:shelf","files":{"shelf.py":"1f5dc14909a5a67dc4ad7b40e8aef7db634a7442f0b87e9e9b56e49006827b80"},"private_files":[],"protect":false},"applied":{"entrypoint":"shelf.py:shelf","files":{"shelf.py":"1f5dc14909a5a67dc4ad7b40e8aef7db634a7442f0b87e9e9b56e49006827b80"},"private_files":[],"protect":false},"before":{"entrypoint":"shelf.py:shelf","files":{"shelf.py":"ab891b024ebf9d8943026fbdfc1660c7f9a08f0f62543f7ed97e063c0f3e1f99"},"private_files":[],"protect":false},"id":"36be9408-120b-481f-aa34-13f31e05cfd1","owned":true,"prior":["shelf",true,{"entrypoint":"shelf.py:shelf","files":{"shelf.py":"1f5dc14909a5a67dc4ad7b40e8aef7db634a7442f0b87e9e9b56e49006827b80"},"private_files":[],"protect":false}]},{"action":"update","address":["skill","weigh"],"affects":["buyer"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Compare the offers in {found}.","protect":false,"skills":[],"tools":[]},"applied":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Compare the offers in {found}.","protect":false,"skills":[],"tools":[]},"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":1.0},"description":"","guardrails":[],"instructions":"Hotfix","protect":false,"skills":[],"tools":[]},"id":"9442f45e-6c54-42f5-9a02-7634cdfe684e","owned":true,"prior":["weigh",true,{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Compare the offers in {found}.","protect":false,"skills":[],"tools":[]}]}]'),
	('e816344b15634d54879e90dea1511e7a', 6, '2026-12-31 19:51:19.025742', 'ada', '221b7b4c2e79db37f744f5d3a8031b28afad7bf8', false, true, NULL, '4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945', '{"create": 0, "update": 0, "delete": 0, "adopt": 0, "rename": 0, "forget": 0}', '[{"action":"accept","address":["skill","librarian"],"affects":[],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Knows every shelf.","guardrails":[],"instructions":"Find books on the shelves.","protect":false,"skills":[],"tools":["find_book"]},"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Knows the shelves.","guardrails":[],"instructions":"Find books on the shelves.","protect":false,"skills":[],"tools":["find_book"]},"id":"0ac015d2-b916-4659-a20f-e4488c689233","owned":true,"prior":["librarian",true,false]}]'),
	('e816344b15634d54879e90dea1511e7a', 7, '2026-12-31 19:51:19.10723', 'ada', '221b7b4c2e79db37f744f5d3a8031b28afad7bf8', false, true, NULL, '2f84342a5d25eae3090a72893fc38cb641de710052ba66746fcdb78ad152575c', '{"create": 0, "update": 2, "delete": 0, "adopt": 0, "rename": 0, "forget": 0}', '[{"action":"update","address":["skill","search"],"affects":["buyer"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":"found","safety_settings":[],"temperature":0.0},"description":"","guardrails":[],"instructions":"Search the catalogue.","protect":false,"skills":[],"tools":["search_catalogue"]},"applied":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":"found","safety_settings":[],"temperature":0.0},"description":"","guardrails":[],"instructions":"Search the catalogue.","protect":false,"skills":[],"tools":["search_catalogue"]},"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":"found","safety_settings":[],"temperature":0.0},"description":"","guardrails":[],"instructions":"Search the catalogue.","malformed_exec_mode":"NULL","protect":false,"skills":[],"tools":["search_catalogue"]},"id":"a9be427f-9875-4d29-86c3-9ea108ae28b1","owned":true,"prior":["search",true,{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":"found","safety_settings":[],"temperature":0.0},"description":"","guardrails":[],"instructions":"Search the catalogue.","protect":false,"skills":[],"tools":["search_catalogue"]}]},{"action":"update","address":["agent","buyer"],"affects":["buyer"],"after":{"config":{"exec_mode":"sequential","max_output_tokens":4000,"model":"openai/gpt-4.1-mini","model_config":{"api_key":"made-up-model-key","top_p":0.9},"output_key":null,"safety_settings":[{"category":"HARM_CATEGORY_HARASSMENT","threshold":"BLOCK_ONLY_HIGH"}],"temperature":0.2},"description":"","guardrails":[],"instructions":"Buy what is missing.","protect":false,"routing":{"default":false,"keywords":[]},"skills":["research","order"],"status":"MAINTENANCE","tools":[],"weni":{}},"applied":{"config":{"exec_mode":"sequential","max_output_tokens":4000,"model":"openai/gpt-4.1-mini","model_config":{"api_key":"made-up-model-key","top_p":0.9},"output_key":null,"safety_settings":[{"category":"HARM_CATEGORY_HARASSMENT","threshold":"BLOCK_ONLY_HIGH"}],"temperature":0.2},"description":"","guardrails":[],"instructions":"Buy what is missing.","protect":false,"routing":{"default":false,"keywords":[]},"skills":["research","order"],"status":"MAINTENANCE","tools":[],"weni":{}},"before":{"config":{"exec_mode":"sequential","max_output_tokens":4000,"model":"openai/gpt-4.1-mini","model_config":{"api_key":"made-up-model-key","top_p":0.9},"output_key":null,"safety_settings":[{"category":"HARM_CATEGORY_HARASSMENT","threshold":"BLOCK_ONLY_HIGH"}],"temperature":0.2},"description":"","guardrails":[],"instructions":"Buy what is missing.","protect":false,"routing":{"default":false,"keywords":[]},"skills":["research","order"],"status":"MAINTENANCE","stray_links":{"librarian":"attached, but has no step"},"tools":[],"weni":{}},"id":"a00b816b-3a33-4b47-abd5-a2a169c7cecc","owned":true,"prior":["buyer",true,{"config":{"exec_mode":"sequential","max_output_tokens":4000,"model":"openai/gpt-4.1-mini","model_config":{"api_key":"made-up-model-key","top_p":0.9},"output_key":null,"safety_settings":[{"category":"HARM_CATEGORY_HARASSMENT","threshold":"BLOCK_ONLY_HIGH"}],"temperature":0.2},"description":"","guardrails":[],"instructions":"Buy what is missing.","protect":false,"routing":{"default":false,"keywords":[]},"skills":["research","order"],"status":"MAINTENANCE","tools":[],"weni":{}}]}]'),
	('e816344b15634d54879e90dea1511e7a', 8, '2026-12-31 19:51:19.198799', 'ada', '6a1058a6e19fade4d002b7795f75d7b4326cf795', false, true, NULL, 'b33867774af67f99cfcb39343662ecacfef96ef9a38fcbeeead85aaef68b2088', '{"create": 0, "update": 0, "delete": 0, "adopt": 1, "rename": 0, "forget": 0}', '[{"action":"adopt","address":["skill","gift_wrap"],"affects":[],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Wrap the book.","protect":false,"skills":[],"tools":[]},"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Made by hand.","protect":false,"skills":[],"tools":[]},"id":"ac46ac93-9d4d-4bc3-9e74-3dbd872020a6","owned":true,"prior":["gift_wrap",false,{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Made by hand.","protect":false,"skills":[],"tools":[]}]}]'),
	('e816344b15634d54879e90dea1511e7a', 9, '2026-12-31 19:51:19.294383', 'ada', '13b8d65870d16edd493d7155a5cd92bb0adb1d19', false, true, NULL, '8f4f8c257b6fbc8088d382861aa0199d9b841fc261ae10310fb59f1bcf4b5a29', '{"create": 0, "update": 0, "delete": 7, "adopt": 0, "rename": 0, "forget": 1}', '[{"action":"delete","address":["function","courier.track"],"affects":["courier"],"before":{"entrypoint":"main.py:Track","files":{"main.py":"51a3afba3a329044ea39383f049801f18c882e858480e3112510bd9bf875df06","requirements.txt":"ebf206bd17b40856161356787b67bd48f6d9f35bc882bc064dc65f140caf47fa"},"private_files":[],"protect":false},"id":"ec141008-8882-4569-b980-677690905ba8","owned":false,"prior":["courier.track",true,false]},{"action":"delete","address":["function","order_updates.delayed"],"affects":["order_updates"],"before":{"entrypoint":"main.py:Check","files":{"main.py":"e53711764809245bee550aeeacfc4a675653796914609ac297ffa1d27124de04"},"private_files":[],"protect":false},"id":"d069c40b-7dce-40de-ad4b-2c988d4aa50f","owned":false,"prior":["order_updates.delayed",true,false]},{"action":"delete","address":["function","order_updates.pre_processing"],"affects":["order_updates"],"before":{"entrypoint":"processing.py:Read","files":{"examples.json":"c9389d17adbaf7a661b0ba55a1e86360b64435850c09b48183f4e34900c308b9","processing.py":"da5a09ccc720b3190bff73ce5d4f56f0b05665e908a2008e3122c2673c0aa7ee"},"private_files":[],"protect":false},"id":"12864c50-ed3d-46d1-9769-9e1b42412cbb","owned":false,"prior":["order_updates.pre_processing",true,false]},{"action":"delete","address":["function","order_updates.shipped"],"affects":["order_updates"],"before":{"entrypoint":"main.py:Check","files":{"main.py":"963c383fb16520b34432d05b56eb3d225542584c2afbca719f9011e0fc9808cf"},"private_files":[],"protect":false},"id":"905cd80e-e6e2-43b5-9cf9-b24656c08606","owned":false,"prior":["order_updates.shipped",true,false]},{"action":"delete","address":["tool","courier.track"],"affects":["courier"],"before":{"apm":false,"description":"Finds a parcel.","mcp_config_name":null,"protect":false,"python_function_name":"courier.track","type":"PYTHON_FUNCTION","weni":{"key":"track","name":"Track Parcel","parameters":{"city":{"contact_field":true,"description":"Where to.","type":"string"},"code":{"description":"Its code.","required":true,"type":"string"}}}},"id":"c08efe57-eaa9-47bf-bf54-2f6992712925","owned":false,"prior":["courier.track",true,false]},{"action":"forget","address":["skill","gift_wrap"],"affects":[],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Wrap the book.","protect":false,"skills":[],"tools":[]},"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Wrap the book.","protect":false,"skills":[],"tools":[]},"id":"ac46ac93-9d4d-4bc3-9e74-3dbd872020a6","owned":false,"prior":["gift_wrap",true,false]},{"action":"delete","address":["agent","courier"],"affects":["courier"],"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Follows parcels.","guardrails":["Never tell one customer about the parcel of another."],"instructions":"Answer each question about a delivery, briefly and kindly.","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":["courier.track"],"weni":{"components":[{"instructions":"Offer the next step.","type":"quick_replies"}],"constants":{"SPEED":{"default":"slow","label":"Speed","options":[{"label":"Slow","value":"slow"},{"label":"Fast","value":"fast"}],"required":false,"type":"select"},"UNIT":{"default":"lb","label":"Unit","max_length":9,"required":true,"type":"text"}},"credentials":{"api_key":{"is_confidential":true,"label":"API key","placeholder":"Your key"}},"name":"Courier"}},"id":"d0dbbcae-6f3b-4b16-b628-2f05b08d9e1a","owned":false,"prior":["courier",true,false]},{"action":"delete","address":["agent","order_updates"],"affects":["order_updates"],"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Tells customers about their orders.","guardrails":[],"instructions":"","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":[],"weni":{"language":"pt_BR","name":"Order Updates","pre_processing":{"function":"order_updates.pre_processing","result_examples_file":"examples.json"},"rules":[{"display_name":"Shipped","example":"Your order has left.","function":"order_updates.shipped","key":"shipped","start_condition":"The order has left.","template":"order_shipped"},{"display_name":"Delayed","function":"order_updates.delayed","key":"delayed","start_condition":"The order is late.","template":"order_delayed"}]}},"id":"95c8cee7-4086-4b90-860f-df27d1ebfa75","owned":false,"prior":["order_updates",true,false]}]'),
	('e816344b15634d54879e90dea1511e7a', 10, '2026-12-31 19:51:19.368108', 'ada', '6a1058a6e19fade4d002b7795f75d7b4326cf795', false, true, 8, '7e7e74d50a0cb12e663c444e4c3f104a4ed4612c80d077179dbb57c75c6b7019', '{"create": 7, "update": 0, "delete": 0, "adopt": 1, "rename": 0, "forget": 0}', '[{"action":"create","address":["function","courier.track"],"affects":["courier"],"after":{"entrypoint":"main.py:Track","files":{"main.py":"51a3afba3a329044ea39383f049801f18c882e858480e3112510bd9bf875df06","requirements.txt":"ebf206bd17b40856161356787b67bd48f6d9f35bc882bc064dc65f140caf47fa"},"private_files":[],"protect":false},"id":"ec141008-8882-4569-b980-677690905ba8","owned":true},{"action":"create","address":["function","order_updates.delayed"],"affects":["order_updates"],"after":{"entrypoint":"main.py:Check","files":{"main.py":"e53711764809245bee550aeeacfc4a675653796914609ac297ffa1d27124de04"},"private_files":[],"protect":false},"id":"d069c40b-7dce-40de-ad4b-2c988d4aa50f","owned":true},{"action":"create","address":["function","order_updates.pre_processing"],"affects":["order_updates"],"after":{"entrypoint":"processing.py:Read","files":{"examples.json":"c9389d17adbaf7a661b0ba55a1e86360b64435850c09b48183f4e34900c308b9","processing.py":"da5a09ccc720b3190bff73ce5d4f56f0b05665e908a2008e3122c2673c0aa7ee"},"private_files":[],"protect":false},"id":"12864c50-ed3d-46d1-9769-9e1b42412cbb","owned":true},{"action":"create","address":["function","order_updates.shipped"],"affects":["order_updates"],"after":{"entrypoint":"main.py:Check","files":{"main.py":"963c383fb16520b34432d05b56eb3d225542584c2afbca719f9011e0fc9808cf"},"private_files":[],"protect":false},"id":"905cd80e-e6e2-43b5-9cf9-b24656c08606","owned":true},{"action":"create","address":["tool","courier.track"],"affects":["courier"],"after":{"apm":false,"description":"Finds a parcel.","mcp_config_name":null,"protect":false,"python_function_name":"courier.track","type":"PYTHON_FUNCTION","weni":{"key":"track","name":"Track Parcel","parameters":{"city":{"contact_field":true,"description":"Where to.","type":"string"},"code":{"description":"Its code.","required":true,"type":"string"}}}},"id":"c08efe57-eaa9-47bf-bf54-2f6992712925","owned":true},{"action":"adopt","address":["skill","gift_wrap"],"affects":[],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Wrap the book.","protect":false,"skills":[],"tools":[]},"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Wrap the book.","protect":false,"skills":[],"tools":[]},"id":"ac46ac93-9d4d-4bc3-9e74-3dbd872020a6","owned":true,"prior":["gift_wrap",false,{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Wrap the book.","protect":false,"skills":[],"tools":[]}]},{"action":"create","address":["agent","courier"],"affects":["courier"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Follows parcels.","guardrails":["Never tell one customer about the parcel of another."],"instructions":"Answer each question about a delivery, briefly and kindly.","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":["courier.track"],"weni":{"components":[{"instructions":"Offer the next step.","type":"quick_replies"}],"constants":{"SPEED":{"default":"slow","label":"Speed","options":[{"label":"Slow","value":"slow"},{"label":"Fast","value":"fast"}],"required":false,"type":"select"},"UNIT":{"default":"lb","label":"Unit","max_length":9,"required":true,"type":"text"}},"credentials":{"api_key":{"is_confidential":true,"label":"API key","placeholder":"Your key"}},"name":"Courier"}},"id":"d0dbbcae-6f3b-4b16-b628-2f05b08d9e1a","owned":true},{"action":"create","address":["agent","order_updates"],"affects":["order_updates"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Tells customers about their orders.","guardrails":[],"instructions":"","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":[],"weni":{"language":"pt_BR","name":"Order Updates","pre_processing":{"function":"order_updates.pre_processing","result_examples_file":"examples.json"},"rules":[{"display_name":"Shipped","example":"Your order has left.","function":"order_updates.shipped","key":"shipped","start_condition":"The order has left.","template":"order_shipped"},{"display_name":"Delayed","function":"order_updates.delayed","key":"delayed","start_condition":"The order is late.","template":"order_delayed"}]}},"id":"95c8cee7-4086-4b90-860f-df27d1ebfa75","owned":true}]'),
	('e816344b15634d54879e90dea1511e7a', 11, '2026-12-31 19:51:19.453509', 'ada', 'afd9b57ff835fe5220528177fcdb0b7c75194606', false, true, NULL, '7a95d8b105f48e6d53b0c2d542d9788022f6f1bf3f6efe887867b213526e86c3', '{"create": 0, "update": 1, "delete": 0, "adopt": 0, "rename": 0, "forget": 0}', '[{"action":"update","address":["agent","buyer"],"affects":["buyer"],"after":{"config":{"exec_mode":"sequential","max_output_tokens":4000,"model":"openai/gpt-4.1-mini","model_config":{"api_key":"made-up-model-key","top_p":0.9},"output_key":null,"safety_settings":[{"category":"HARM_CATEGORY_HARASSMENT","threshold":"BLOCK_ONLY_HIGH"}],"temperature":0.2},"description":"","guardrails":[],"instructions":"Buy what has sold out.","protect":false,"routing":{"default":false,"keywords":[]},"skills":["research","order"],"status":"MAINTENANCE","tools":[],"weni":{}},"before":{"config":{"exec_mode":"sequential","max_output_tokens":4000,"model":"openai/gpt-4.1-mini","model_config":{"api_key":"made-up-model-key","top_p":0.9},"output_key":null,"safety_settings":[{"category":"HARM_CATEGORY_HARASSMENT","threshold":"BLOCK_ONLY_HIGH"}],"temperature":0.2},"description":"","guardrails":[],"instructions":"Buy what is missing.","protect":false,"routing":{"default":false,"keywords":[]},"skills":["research","order"],"status":"MAINTENANCE","tools":[],"weni":{}},"id":"a00b816b-3a33-4b47-abd5-a2a169c7cecc","owned":true,"prior":["buyer",true,false]}]');
INSERT INTO public.reconciler_version VALUES
	('0001');
INSERT INTO public.sequential_agent_exec_order VALUES
	('4d8beeb5-caf5-40b6-92ee-9de1a6e30909', 'a00b816b-3a33-4b47-abd5-a2a169c7cecc', 'b6c59de0-201f-40ac-a201-c78084d34c6c', 1),
	('f660e850-8f1e-41b9-9084-00dec6a6a1c7', 'a00b816b-3a33-4b47-abd5-a2a169c7cecc', '7c297823-b78e-4eed-9b51-137c0121155a', 2);
INSERT INTO public.sequential_skill_exec_order VALUES
	('a9f1e4e8-6635-413c-8f3a-a495670b9248', 'b6c59de0-201f-40ac-a201-c78084d34c6c', 'a9be427f-9875-4d29-86c3-9ea108ae28b1', 1),
	('a55d1d65-f75f-4fe0-94c8-779520989889', 'b6c59de0-201f-40ac-a201-c78084d34c6c', '9442f45e-6c54-42f5-9a02-7634cdfe684e', 2);
INSERT INTO public.skill_skills VALUES
	('37747e90-26c9-4c66-ad89-adc8d1c3a98f', '7c297823-b78e-4eed-9b51-137c0121155a', '0ac015d2-b916-4659-a20f-e4488c689233'),
	('6f9e5b7c-3005-4dd2-ac53-14138e550bb6', 'b6c59de0-201f-40ac-a201-c78084d34c6c', 'a9be427f-9875-4d29-86c3-9ea108ae28b1'),
	('7f25372e-8c3f-4d16-961e-d505fb8c4829', 'b6c59de0-201f-40ac-a201-c78084d34c6c', '9442f45e-6c54-42f5-9a02-7634cdfe684e');
INSERT INTO public.skill_tools VALUES
	('0ac015d2-b916-4659-a20f-e4488c689233', 'cb62350b-df99-4b17-859a-a3e4c9516b7a'),
	('a9be427f-9875-4d29-86c3-9ea108ae28b1', 'f696c52c-a13a-4a3c-b662-bd6596c1937a');
INSERT INTO public.skills VALUES
	('b6c59de0-201f-40ac-a201-c78084d34c6c', 'research', '', 'Search, then compare.', 'gpt-4.1', '{}', 0.2, 32000, '[]', 'SEQUENTIAL', NULL),
	('7c297823-b78e-4eed-9b51-137c0121155a', 'order', '', 'Order the cheapest offer.', 'gpt-4.1', '{}', 0.2, 32000, '[]', 'PARALLEL', NULL),
	('9442f45e-6c54-42f5-9a02-7634cdfe684e', 'weigh', '', 'Compare the offers in {found}.', 'gpt-4.1', '{}', 0.2, 32000, '[]', 'LLM', NULL),
	('0ac015d2-b916-4659-a20f-e4488c689233', 'librarian', 'Knows every shelf.', 'Find books on the shelves.', 'gpt-4.1', '{}', 0.2, 32000, '[]', 'LLM', NULL),
	('a9be427f-9875-4d29-86c3-9ea108ae28b1', 'search', '', 'Search the catalogue.', 'gpt-4.1', '{}', 0, 32000, '[]', 'LLM', 'found'),
	('abb8a15d-ba24-4868-b69a-6ba054a3b5c4', 'not_ours', NULL, 'Made by hand.', 'gpt-4.1', NULL, NULL, NULL, NULL, 'LLM', NULL),
	('ac46ac93-9d4d-4bc3-9e74-3dbd872020a6', 'gift_wrap', '', 'Wrap the book.', 'gpt-4.1', '{}', 0.2, 32000, '[]', 'LLM', NULL);
INSERT INTO public.tools VALUES
	('cb62350b-df99-4b17-859a-a3e4c9516b7a', 'find_book', 'find_book tool', 'PYTHON_FUNCTION', '36be9408-120b-481f-aa34-13f31e05cfd1', NULL),
	('7e594f6d-da9b-451b-a21c-28935620c0c6', 'price_of', 'Gives the price of a book.', 'PYTHON_FUNCTION', '8d35be0e-ed6d-42a4-92f5-b58c6614cd13', NULL),
	('f696c52c-a13a-4a3c-b662-bd6596c1937a', 'search_catalogue', 'search_catalogue tool', 'MCP_SERVER', NULL, 'b64c623d-5241-4155-ae8d-4183654368eb'),
	('c08efe57-eaa9-47bf-bf54-2f6992712925', 'courier.track', 'Finds a parcel.', 'PYTHON_FUNCTION', 'ec141008-8882-4569-b980-677690905ba8', NULL);
ALTER TABLE ONLY public.agent_skills
    ADD CONSTRAINT agent_skills_pkey PRIMARY KEY (agent_id, skill_id);
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_name_key UNIQUE (name);
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.chat_messages
    ADD CONSTRAINT chat_messages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.chat_sessions
    ADD CONSTRAINT chat_sessions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.connectors
    ADD CONSTRAINT connectors_name_key UNIQUE (name);
ALTER TABLE ONLY public.connectors
    ADD CONSTRAINT connectors_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.mcp_configs
    ADD CONSTRAINT mcp_configs_name_key UNIQUE (name);
ALTER TABLE ONLY public.mcp_configs
    ADD CONSTRAINT mcp_configs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.python_functions
    ADD CONSTRAINT python_functions_name_key UNIQUE (name);
ALTER TABLE ONLY public.python_functions
    ADD CONSTRAINT python_functions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.reconciler_agent_tools
    ADD CONSTRAINT reconciler_agent_tools_pkey PRIMARY KEY (agent_id, tool_id);
ALTER TABLE ONLY public.reconciler_ancestors
    ADD CONSTRAINT reconciler_ancestors_pkey PRIMARY KEY (project_id, member);
ALTER TABLE ONLY public.reconciler_checked
    ADD CONSTRAINT reconciler_checked_pkey PRIMARY KEY (project_id, member);
ALTER TABLE ONLY public.reconciler_contents
    ADD CONSTRAINT reconciler_contents_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.reconciler_conversation_events
    ADD CONSTRAINT reconciler_conversation_events_pkey PRIMARY KEY (agent_id, user_id, conversation_id, number);
ALTER TABLE ONLY public.reconciler_conversation_state
    ADD CONSTRAINT reconciler_conversation_state_pkey PRIMARY KEY (agent_id, user_id, conversation_id, key);
ALTER TABLE ONLY public.reconciler_conversations
    ADD CONSTRAINT reconciler_conversations_pkey PRIMARY KEY (agent_id, user_id, conversation_id);
ALTER TABLE ONLY public.reconciler_projects
    ADD CONSTRAINT reconciler_projects_name_key UNIQUE (name);
ALTER TABLE ONLY public.reconciler_projects
    ADD CONSTRAINT reconciler_projects_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.reconciler_resources
    ADD CONSTRAINT reconciler_resources_pkey PRIMARY KEY (kind, id);
ALTER TABLE ONLY public.reconciler_revisions
    ADD CONSTRAINT reconciler_revisions_pkey PRIMARY KEY (project_id, number);
ALTER TABLE ONLY public.reconciler_version
    ADD CONSTRAINT reconciler_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.sequential_agent_exec_order
    ADD CONSTRAINT sequential_agent_exec_order_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sequential_skill_exec_order
    ADD CONSTRAINT sequential_skill_exec_order_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.skill_skills
    ADD CONSTRAINT skill_skills_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.skill_tools
    ADD CONSTRAINT skill_tools_pkey PRIMARY KEY (skill_id, tool_id);
ALTER TABLE ONLY public.skills
    ADD CONSTRAINT skills_name_key UNIQUE (name);
ALTER TABLE ONLY public.skills
    ADD CONSTRAINT skills_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tools
    ADD CONSTRAINT tools_name_key UNIQUE (name);
ALTER TABLE ONLY public.tools
    ADD CONSTRAINT tools_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_email_key UNIQUE (email);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.agent_skills
    ADD CONSTRAINT agent_skills_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES public.agents(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.agent_skills
    ADD CONSTRAINT agent_skills_skill_id_fkey FOREIGN KEY (skill_id) REFERENCES public.skills(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.chat_messages
    ADD CONSTRAINT chat_messages_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES public.agents(id);
ALTER TABLE ONLY public.chat_messages
    ADD CONSTRAINT chat_messages_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.chat_sessions(id);
ALTER TABLE ONLY public.chat_messages
    ADD CONSTRAINT chat_messages_skill_id_fkey FOREIGN KEY (skill_id) REFERENCES public.skills(id);
ALTER TABLE ONLY public.chat_messages
    ADD CONSTRAINT chat_messages_tool_id_fkey FOREIGN KEY (tool_id) REFERENCES public.tools(id);
ALTER TABLE ONLY public.chat_messages
    ADD CONSTRAINT chat_messages_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);
ALTER TABLE ONLY public.chat_sessions
    ADD CONSTRAINT chat_sessions_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES public.agents(id);
ALTER TABLE ONLY public.chat_sessions
    ADD CONSTRAINT chat_sessions_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);
ALTER TABLE ONLY public.sequential_agent_exec_order
    ADD CONSTRAINT sequential_agent_exec_order_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES public.agents(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sequential_agent_exec_order
    ADD CONSTRAINT sequential_agent_exec_order_skill_id_fkey FOREIGN KEY (skill_id) REFERENCES public.skills(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sequential_skill_exec_order
    ADD CONSTRAINT sequential_skill_exec_order_child_skill_id_fkey FOREIGN KEY (child_skill_id) REFERENCES public.skills(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sequential_skill_exec_order
    ADD CONSTRAINT sequential_skill_exec_order_parent_skill_id_fkey FOREIGN KEY (parent_skill_id) REFERENCES public.skills(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.skill_skills
    ADD CONSTRAINT skill_skills_child_skill_id_fkey FOREIGN KEY (child_skill_id) REFERENCES public.skills(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.skill_skills
    ADD CONSTRAINT skill_skills_parent_skill_id_fkey FOREIGN KEY (parent_skill_id) REFERENCES public.skills(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.skill_tools
    ADD CONSTRAINT skill_tools_skill_id_fkey FOREIGN KEY (skill_id) REFERENCES public.skills(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.skill_tools
    ADD CONSTRAINT skill_tools_tool_id_fkey FOREIGN KEY (tool_id) REFERENCES public.tools(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tools
    ADD CONSTRAINT tools_mcp_config_id_fkey FOREIGN KEY (mcp_config_id) REFERENCES public.mcp_configs(id);
ALTER TABLE ONLY public.tools
    ADD CONSTRAINT tools_python_function_id_fkey FOREIGN KEY (python_function_id) REFERENCES public.python_functions(id);
