BEGIN TRANSACTION;
CREATE TABLE agent_skills (
	agent_id UUID NOT NULL, 
	skill_id UUID NOT NULL, 
	PRIMARY KEY (agent_id, skill_id), 
	FOREIGN KEY(agent_id) REFERENCES agents (id) ON DELETE CASCADE, 
	FOREIGN KEY(skill_id) REFERENCES skills (id) ON DELETE CASCADE
);
INSERT INTO "agent_skills" VALUES('195e137bf5ec4aa791587287a3a55e3d','1916f304e94d4f25acef02229bfd693f');
INSERT INTO "agent_skills" VALUES('3767845b74de47d195429f08252ca9ab','69eaa44235274b399d8caaf3e2a8a035');
INSERT INTO "agent_skills" VALUES('3767845b74de47d195429f08252ca9ab','b08aac018f3144178cbf366fc388333f');
CREATE TABLE agents (
	id UUID NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	description TEXT, 
	instructions TEXT NOT NULL, 
	status VARCHAR(11), 
	default_model VARCHAR(255) NOT NULL, 
	default_model_config JSON, 
	temperature FLOAT, 
	max_output_tokens INTEGER, 
	safety_settings JSON, 
	exec_mode VARCHAR(10), 
	output_key VARCHAR(255), 
	PRIMARY KEY (id), 
	UNIQUE (name)
);
INSERT INTO "agents" VALUES('3767845b74de47d195429f08252ca9ab','buyer','','Buy what has sold out.','MAINTENANCE','openai/gpt-4.1-mini','{"top_p": 0.9, "api_key": "made-up-model-key"}',0.2,4000,'[{"category": "HARM_CATEGORY_HARASSMENT", "threshold": "BLOCK_ONLY_HIGH"}]','SEQUENTIAL',NULL);
INSERT INTO "agents" VALUES('195e137bf5ec4aa791587287a3a55e3d','desk','Answers in the café, too ☕','Help the customers of {app:shop}. It''s 100% about books.
This one is {user:name}, and asks about {topic}.
','ACTIVE','gpt-4.1','{}',0.2,1000,'[]','LLM','last_answer');
INSERT INTO "agents" VALUES('97fdde9d7aab44a486bc434a575c14e6','courier','Follows parcels.','Answer each question about a delivery, briefly and kindly.','ACTIVE','gpt-4.1','{}',0.2,32000,'[]','LLM',NULL);
INSERT INTO "agents" VALUES('d5c2b665af8d4c89a5471003e2efda7a','order_updates','Tells customers about their orders.','','ACTIVE','gpt-4.1','{}',0.2,32000,'[]','LLM',NULL);
CREATE TABLE chat_messages (
	id UUID NOT NULL, 
	session_id UUID NOT NULL, 
	agent_id UUID, 
	skill_id UUID, 
	tool_id UUID, 
	user_id UUID, 
	content TEXT NOT NULL, 
	created_at DATETIME, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	FOREIGN KEY(session_id) REFERENCES chat_sessions (id), 
	FOREIGN KEY(agent_id) REFERENCES agents (id), 
	FOREIGN KEY(skill_id) REFERENCES skills (id), 
	FOREIGN KEY(tool_id) REFERENCES tools (id), 
	FOREIGN KEY(user_id) REFERENCES users (id)
);
CREATE TABLE chat_sessions (
	id UUID NOT NULL, 
	agent_id UUID NOT NULL, 
	user_id UUID NOT NULL, 
	title VARCHAR(500), 
	summary TEXT, 
	created_at DATETIME, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	FOREIGN KEY(agent_id) REFERENCES agents (id), 
	FOREIGN KEY(user_id) REFERENCES users (id)
);
CREATE TABLE connectors (
	id UUID NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	provider VARCHAR(255) NOT NULL, 
	config JSON, 
	status VARCHAR(8), 
	created_at DATETIME, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	UNIQUE (name)
);
INSERT INTO "connectors" VALUES('0119e5445628463a837db9c3fb7486f7','prices','custom','{"api_key": "made-up-key-2", "retries": 1, "cache": true}','ACTIVE','2026-12-31 19:51:13.967178','2026-12-31 19:51:15.363721');
CREATE TABLE mcp_configs (
	id UUID DEFAULT ('a' || substr(lower(hex(randomblob(16))), 2)) NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	url TEXT, 
	config JSON, 
	PRIMARY KEY (id), 
	UNIQUE (name)
);
INSERT INTO "mcp_configs" VALUES('3663de96a8a8409b8734943df41d1d0a','catalogue','http://localhost:8931/mcp','{"headers": {"Authorization": "Bearer ${env:CATALOGUE_TOKEN}", "X-Shop": "made-up-header"}}');
CREATE TABLE python_functions (
	id UUID NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	description TEXT, 
	code TEXT, 
	PRIMARY KEY (id), 
	UNIQUE (name)
);
INSERT INTO "python_functions" VALUES('2e5940bd4958412b9560b54e9e6852f4','price_of','price_of','import json
from pathlib import Path


def price_of(title: str) -> dict:
    discount = json.loads(Path(__file__).with_name("discount.json").read_text())
    return {"title": title, "price": len(title) * 4 - discount["amount"]}
');
INSERT INTO "python_functions" VALUES('f6f848643106460d980cb125cf1950f6','shelf','shelf','def shelf(title: str) -> str:
    return "Shelf 4"
');
INSERT INTO "python_functions" VALUES('015dc6add9f04009a0d0fbdc6db8efcf','courier.track','courier.track','from weni import Tool
from weni.responses import TextResponse


class Track(Tool):
    def execute(self, context):
        return TextResponse(data={"unit": context.constants["UNIT"]})
');
INSERT INTO "python_functions" VALUES('fc815bbf272d4942b9a0c4c9712ce0c5','order_updates.delayed','order_updates.delayed','from weni.rules import Rule


class Check(Rule):
    def execute(self, processed):
        return processed.data["state"] == "delayed"

    def get_template_variables(self, processed):
        return {}
');
INSERT INTO "python_functions" VALUES('136eb58ecd174ff2b6dc9cae39afb790','order_updates.pre_processing','order_updates.pre_processing','from weni.preprocessor import PreProcessor, ProcessedData


class Read(PreProcessor):
    def process(self, context):
        return ProcessedData("tel:5550100", dict(context.payload))
');
INSERT INTO "python_functions" VALUES('9611b29b191e4d84a751a1228ce9a0f3','order_updates.shipped','order_updates.shipped','from weni.rules import Rule


class Check(Rule):
    def execute(self, processed):
        return processed.data["state"] == "shipped"

    def get_template_variables(self, processed):
        return {}
');
CREATE TABLE reconciler_agent_tools (
	agent_id TEXT NOT NULL, 
	tool_id TEXT NOT NULL, 
	PRIMARY KEY (agent_id, tool_id)
);
INSERT INTO "reconciler_agent_tools" VALUES('195e137bf5ec4aa791587287a3a55e3d','e58a3549848b4b2bb794a8b0811bcf81');
INSERT INTO "reconciler_agent_tools" VALUES('97fdde9d7aab44a486bc434a575c14e6','a9ee56098e914617bd153aced820dbf8');
CREATE TABLE reconciler_ancestors (
	project_id TEXT NOT NULL, 
	member TEXT NOT NULL, 
	PRIMARY KEY (project_id, member)
);
INSERT INTO "reconciler_ancestors" VALUES('5f716d2d811b4d3288e5c62c96f06b63','77b142fb910e4c96692f5edb2c9758032066bfd2');
INSERT INTO "reconciler_ancestors" VALUES('5f716d2d811b4d3288e5c62c96f06b63','0b4719f0b6f78513dca3ded04ced7a4042a2d07b');
INSERT INTO "reconciler_ancestors" VALUES('5f716d2d811b4d3288e5c62c96f06b63','bbeb83c6574362085789e43ba0d5bf71f708326e');
INSERT INTO "reconciler_ancestors" VALUES('5f716d2d811b4d3288e5c62c96f06b63','9b8bc673501f3af5d5e86aeefc9f503f6ab52e3e');
INSERT INTO "reconciler_ancestors" VALUES('5f716d2d811b4d3288e5c62c96f06b63','65512ed03947cf86b2b1f4ba0e64cb4a86c92d34');
INSERT INTO "reconciler_ancestors" VALUES('5f716d2d811b4d3288e5c62c96f06b63','1a9ac405943a4625d449168d23c44ffe7fc1dbf8');
CREATE TABLE reconciler_checked (
	project_id TEXT NOT NULL, 
	member TEXT NOT NULL, 
	PRIMARY KEY (project_id, member)
);
INSERT INTO "reconciler_checked" VALUES('5f716d2d811b4d3288e5c62c96f06b63','a89ff43e18bb66fd728689d8e03d572f');
INSERT INTO "reconciler_checked" VALUES('5f716d2d811b4d3288e5c62c96f06b63','6d9150f8384cd7d7ea538efaa7d5e413');
INSERT INTO "reconciler_checked" VALUES('5f716d2d811b4d3288e5c62c96f06b63','226cd0a9a0eaa304bd379acf4557140d');
INSERT INTO "reconciler_checked" VALUES('5f716d2d811b4d3288e5c62c96f06b63','fa3d1c2f4900736d8c633df62d9d209b');
INSERT INTO "reconciler_checked" VALUES('5f716d2d811b4d3288e5c62c96f06b63','c2334e05726d652dc3bf52f5101086e5');
INSERT INTO "reconciler_checked" VALUES('5f716d2d811b4d3288e5c62c96f06b63','08ebb09618c775ae3157d80881924048');
INSERT INTO "reconciler_checked" VALUES('5f716d2d811b4d3288e5c62c96f06b63','1262c70e58d0198bbc54874a58c27e0f');
INSERT INTO "reconciler_checked" VALUES('5f716d2d811b4d3288e5c62c96f06b63','31e10881abaca2ae9d51ed6ca0b24eae');
CREATE TABLE reconciler_contents (
	digest TEXT NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (digest)
);
INSERT INTO "reconciler_contents" VALUES('1f5dc14909a5a67dc4ad7b40e8aef7db634a7442f0b87e9e9b56e49006827b80',X'646566207368656C66287469746C653A2073747229202D3E207374723A0A2020202072657475726E20225368656C662034220A');
INSERT INTO "reconciler_contents" VALUES('2f9725efd9df8b3edf30d6fcd3bb64761387c15096df77bd18d677c4b5bc50a4',X'696D706F7274206A736F6E0A66726F6D20706174686C696220696D706F727420506174680A0A0A6465662070726963655F6F66287469746C653A2073747229202D3E20646963743A0A20202020646973636F756E74203D206A736F6E2E6C6F6164732850617468285F5F66696C655F5F292E776974685F6E616D652822646973636F756E742E6A736F6E22292E726561645F746578742829290A2020202072657475726E207B227469746C65223A207469746C652C20227072696365223A206C656E287469746C6529202A2033202D20646973636F756E745B22616D6F756E74225D7D0A');
INSERT INTO "reconciler_contents" VALUES('5028c67873b673434ffdb3300dfa87c11203bc7454dfd8e85656b88fc24b8b9d',X'7B22616D6F756E74223A20317D0A');
INSERT INTO "reconciler_contents" VALUES('51a3afba3a329044ea39383f049801f18c882e858480e3112510bd9bf875df06',X'66726F6D2077656E6920696D706F727420546F6F6C0A66726F6D2077656E692E726573706F6E73657320696D706F72742054657874526573706F6E73650A0A0A636C61737320547261636B28546F6F6C293A0A2020202064656620657865637574652873656C662C20636F6E74657874293A0A202020202020202072657475726E2054657874526573706F6E736528646174613D7B22756E6974223A20636F6E746578742E636F6E7374616E74735B22554E4954225D7D290A');
INSERT INTO "reconciler_contents" VALUES('963c383fb16520b34432d05b56eb3d225542584c2afbca719f9011e0fc9808cf',X'66726F6D2077656E692E72756C657320696D706F72742052756C650A0A0A636C61737320436865636B2852756C65293A0A2020202064656620657865637574652873656C662C2070726F636573736564293A0A202020202020202072657475726E2070726F6365737365642E646174615B227374617465225D203D3D202273686970706564220A0A20202020646566206765745F74656D706C6174655F7661726961626C65732873656C662C2070726F636573736564293A0A202020202020202072657475726E207B7D0A');
INSERT INTO "reconciler_contents" VALUES('c9389d17adbaf7a661b0ba55a1e86360b64435850c09b48183f4e34900c308b9',X'5B7B2275726E223A202274656C3A35353530313030222C202264617461223A207B227374617465223A202273686970706564227D7D5D0A');
INSERT INTO "reconciler_contents" VALUES('da5a09ccc720b3190bff73ce5d4f56f0b05665e908a2008e3122c2673c0aa7ee',X'66726F6D2077656E692E70726570726F636573736F7220696D706F72742050726550726F636573736F722C2050726F636573736564446174610A0A0A636C61737320526561642850726550726F636573736F72293A0A202020206465662070726F636573732873656C662C20636F6E74657874293A0A202020202020202072657475726E2050726F63657373656444617461282274656C3A35353530313030222C206469637428636F6E746578742E7061796C6F616429290A');
INSERT INTO "reconciler_contents" VALUES('e53711764809245bee550aeeacfc4a675653796914609ac297ffa1d27124de04',X'66726F6D2077656E692E72756C657320696D706F72742052756C650A0A0A636C61737320436865636B2852756C65293A0A2020202064656620657865637574652873656C662C2070726F636573736564293A0A202020202020202072657475726E2070726F6365737365642E646174615B227374617465225D203D3D202264656C61796564220A0A20202020646566206765745F74656D706C6174655F7661726961626C65732873656C662C2070726F636573736564293A0A202020202020202072657475726E207B7D0A');
INSERT INTO "reconciler_contents" VALUES('ebf206bd17b40856161356787b67bd48f6d9f35bc882bc064dc65f140caf47fa',X'7369783D3D312E31372E300A');
INSERT INTO "reconciler_contents" VALUES('1e6e8767c80674b0b38aca0f3bc374f72b82a26914960b830c9357a148cb9357',X'7B22616D6F756E74223A20327D0A');
INSERT INTO "reconciler_contents" VALUES('9966442a7ad25026c534b72db278f0204f77f7cd92e6b7554951a17cdea87f6f',X'696D706F7274206A736F6E0A66726F6D20706174686C696220696D706F727420506174680A0A0A6465662070726963655F6F66287469746C653A2073747229202D3E20646963743A0A20202020646973636F756E74203D206A736F6E2E6C6F6164732850617468285F5F66696C655F5F292E776974685F6E616D652822646973636F756E742E6A736F6E22292E726561645F746578742829290A2020202072657475726E207B227469746C65223A207469746C652C20227072696365223A206C656E287469746C6529202A2034202D20646973636F756E745B22616D6F756E74225D7D0A');
INSERT INTO "reconciler_contents" VALUES('ab891b024ebf9d8943026fbdfc1660c7f9a08f0f62543f7ed97e063c0f3e1f99',X'646566207368656C6628293A2030');
CREATE TABLE reconciler_conversation_events (
	agent_id TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	conversation_id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	event TEXT NOT NULL, 
	PRIMARY KEY (agent_id, user_id, conversation_id, number)
);
INSERT INTO "reconciler_conversation_events" VALUES('195e137bf5ec4aa791587287a3a55e3d','ana','prices',1,'{"content": {"parts": [{"text": "Ol\u00e1!"}], "role": "user"}, "id": "401347a5-f298-438d-a4fe-be34457f4c4d", "invocation_id": "e-9c7e0187-d319-45eb-9518-fb5c1625b180", "author": "user", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": ""}, "timestamp": 1798746674.6098485}');
INSERT INTO "reconciler_conversation_events" VALUES('195e137bf5ec4aa791587287a3a55e3d','ana','prices',2,'{"model_version": "scripted", "content": {"parts": [{"text": "Hello, Zo\u00eb."}], "role": "model"}, "partial": false, "finish_reason": "STOP", "custom_metadata": {"wowbits_author": "195e137bf5ec4aa791587287a3a55e3d", "wowbits_speaker": "195e137bf5ec4aa791587287a3a55e3d"}, "usage_metadata": {"cached_content_token_count": 0, "candidates_token_count": 7, "prompt_token_count": 11, "total_token_count": 18}, "id": "2fd3c85b-4537-4a7f-b737-f9137f632d1e", "invocation_id": "e-9c7e0187-d319-45eb-9518-fb5c1625b180", "author": "front_desk", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "front_desk@1/front_desk@1", "output_for": ["front_desk@1/front_desk@1"], "message_as_output": true}, "branch": "front_desk@b487dac311af", "timestamp": 1798746675.1982646}');
INSERT INTO "reconciler_conversation_events" VALUES('195e137bf5ec4aa791587287a3a55e3d','ana','prices',3,'{"id": "992d2c94-7a65-4fac-a00b-ae051bdd37ae", "invocation_id": "e-9c7e0187-d319-45eb-9518-fb5c1625b180", "author": "front_desk", "actions": {"state_delta": {"last_answer": "Hello, Zo\u00eb."}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "front_desk@1"}, "timestamp": 1798746675.2062857}');
INSERT INTO "reconciler_conversation_events" VALUES('195e137bf5ec4aa791587287a3a55e3d','ana','prices',4,'{"content": {"parts": [{"text": "What does Ulysses cost?"}], "role": "user"}, "id": "0cb03238-d755-4ace-b132-53485673b97f", "invocation_id": "e-a4df8669-128e-42ee-b266-5c7589783173", "author": "user", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": ""}, "timestamp": 1798746675.2234704}');
INSERT INTO "reconciler_conversation_events" VALUES('195e137bf5ec4aa791587287a3a55e3d','ana','prices',5,'{"model_version": "scripted", "content": {"parts": [{"function_call": {"id": "call_0", "args": {"title": "Ulysses"}, "name": "price_of"}}], "role": "model"}, "partial": false, "finish_reason": "STOP", "custom_metadata": {"wowbits_author": "195e137bf5ec4aa791587287a3a55e3d", "wowbits_speaker": "195e137bf5ec4aa791587287a3a55e3d"}, "usage_metadata": {"cached_content_token_count": 0, "candidates_token_count": 7, "prompt_token_count": 11, "total_token_count": 18}, "id": "f1a7540f-2281-42f7-b477-084fb18bc36f", "invocation_id": "e-a4df8669-128e-42ee-b266-5c7589783173", "author": "front_desk", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "front_desk@1/front_desk@1"}, "long_running_tool_ids": [], "branch": "front_desk@6c0d71f041f5", "timestamp": 1798746675.2446346}');
INSERT INTO "reconciler_conversation_events" VALUES('195e137bf5ec4aa791587287a3a55e3d','ana','prices',6,'{"content": {"parts": [{"function_response": {"id": "call_0", "name": "price_of", "response": {"title": "Ulysses", "price": 20}}}], "role": "user"}, "id": "bb27bb1d-db4f-42dc-bf12-02a2cb9d02d0", "invocation_id": "e-a4df8669-128e-42ee-b266-5c7589783173", "author": "front_desk", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "front_desk@1/front_desk@1"}, "branch": "front_desk@6c0d71f041f5", "timestamp": 1798746675.254244}');
INSERT INTO "reconciler_conversation_events" VALUES('195e137bf5ec4aa791587287a3a55e3d','ana','prices',7,'{"model_version": "scripted", "content": {"parts": [{"text": "It costs 20."}], "role": "model"}, "partial": false, "finish_reason": "STOP", "custom_metadata": {"wowbits_author": "195e137bf5ec4aa791587287a3a55e3d", "wowbits_speaker": "195e137bf5ec4aa791587287a3a55e3d"}, "usage_metadata": {"cached_content_token_count": 0, "candidates_token_count": 7, "prompt_token_count": 11, "total_token_count": 18}, "id": "1c8b2d58-27ee-4bdf-9569-22ae2678eecf", "invocation_id": "e-a4df8669-128e-42ee-b266-5c7589783173", "author": "front_desk", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "front_desk@1/front_desk@1", "output_for": ["front_desk@1/front_desk@1"], "message_as_output": true}, "branch": "front_desk@6c0d71f041f5", "timestamp": 1798746675.2741342}');
INSERT INTO "reconciler_conversation_events" VALUES('195e137bf5ec4aa791587287a3a55e3d','ana','prices',8,'{"id": "dbd77051-738c-435b-b983-6ff7afa71bd1", "invocation_id": "e-a4df8669-128e-42ee-b266-5c7589783173", "author": "front_desk", "actions": {"state_delta": {"last_answer": "It costs 20."}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "front_desk@1"}, "timestamp": 1798746675.280547}');
INSERT INTO "reconciler_conversation_events" VALUES('195e137bf5ec4aa791587287a3a55e3d','ben','whales',1,'{"content": {"parts": [{"text": "Have you a book about whales?"}], "role": "user"}, "id": "a97b46f7-cbea-405b-95aa-83ec455e4c2b", "invocation_id": "e-8f5b27b6-3871-470a-a303-71ed60fd8e78", "author": "user", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": ""}, "timestamp": 1798746676.1961393}');
INSERT INTO "reconciler_conversation_events" VALUES('195e137bf5ec4aa791587287a3a55e3d','ben','whales',2,'{"model_version": "scripted", "content": {"parts": [{"function_call": {"id": "call_0", "args": {"request": "Find Moby-Dick"}, "name": "librarian"}}, {"function_call": {"id": "call_1", "args": {"title": "Moby-Dick"}, "name": "price_of"}}], "role": "model"}, "partial": false, "finish_reason": "STOP", "custom_metadata": {"wowbits_author": "195e137bf5ec4aa791587287a3a55e3d", "wowbits_speaker": "195e137bf5ec4aa791587287a3a55e3d"}, "usage_metadata": {"cached_content_token_count": 0, "candidates_token_count": 7, "prompt_token_count": 11, "total_token_count": 18}, "id": "b2aceefe-45df-4419-852c-cbf96c8b2ba0", "invocation_id": "e-8f5b27b6-3871-470a-a303-71ed60fd8e78", "author": "desk", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "desk@1/desk@1"}, "long_running_tool_ids": [], "branch": "desk@759c6075a6f1", "timestamp": 1798746676.2184145}');
INSERT INTO "reconciler_conversation_events" VALUES('195e137bf5ec4aa791587287a3a55e3d','ben','whales',3,'{"model_version": "scripted", "content": {"parts": [{"function_call": {"id": "call_0", "args": {"title": "Moby-Dick"}, "name": "find_book"}}], "role": "model"}, "partial": false, "finish_reason": "STOP", "custom_metadata": {"wowbits_author": "1916f304e94d4f25acef02229bfd693f"}, "usage_metadata": {"cached_content_token_count": 0, "candidates_token_count": 7, "prompt_token_count": 11, "total_token_count": 18}, "id": "228f027d-4a46-4f55-9c95-406af34c3cc4", "invocation_id": "e-8f5b27b6-3871-470a-a303-71ed60fd8e78", "author": "librarian", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "desk@1/desk@1/librarian@1"}, "long_running_tool_ids": [], "branch": "librarian@acbd6db89665", "timestamp": 1798746676.2366998}');
INSERT INTO "reconciler_conversation_events" VALUES('195e137bf5ec4aa791587287a3a55e3d','ben','whales',4,'{"content": {"parts": [{"function_response": {"id": "call_0", "name": "find_book", "response": {"result": "Shelf 4"}}}], "role": "user"}, "id": "67fcdbd8-4a11-4fea-8d2b-b9afe30c6957", "invocation_id": "e-8f5b27b6-3871-470a-a303-71ed60fd8e78", "author": "librarian", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "desk@1/desk@1/librarian@1"}, "branch": "librarian@acbd6db89665", "timestamp": 1798746676.2434583}');
INSERT INTO "reconciler_conversation_events" VALUES('195e137bf5ec4aa791587287a3a55e3d','ben','whales',5,'{"model_version": "scripted", "content": {"parts": [{"text": "Shelf 4."}], "role": "model"}, "partial": false, "finish_reason": "STOP", "custom_metadata": {"wowbits_author": "1916f304e94d4f25acef02229bfd693f"}, "usage_metadata": {"cached_content_token_count": 0, "candidates_token_count": 7, "prompt_token_count": 11, "total_token_count": 18}, "id": "67150c74-5488-4e9f-a966-37ad6c7ca50e", "invocation_id": "e-8f5b27b6-3871-470a-a303-71ed60fd8e78", "author": "librarian", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "desk@1/desk@1/librarian@1", "output_for": ["desk@1/desk@1/librarian@1"], "message_as_output": true}, "branch": "librarian@acbd6db89665", "timestamp": 1798746676.25976}');
INSERT INTO "reconciler_conversation_events" VALUES('195e137bf5ec4aa791587287a3a55e3d','ben','whales',6,'{"content": {"parts": [{"function_response": {"id": "call_0", "name": "librarian", "response": {"result": "Shelf 4."}}}, {"function_response": {"id": "call_1", "name": "price_of", "response": {"title": "Moby-Dick", "price": 34}}}], "role": "user"}, "id": "a26eae51-ae06-4d11-9416-b01b3a9355db", "invocation_id": "e-8f5b27b6-3871-470a-a303-71ed60fd8e78", "author": "desk", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "desk@1/desk@1"}, "branch": "desk@759c6075a6f1", "timestamp": 1798746676.2653809}');
INSERT INTO "reconciler_conversation_events" VALUES('195e137bf5ec4aa791587287a3a55e3d','ben','whales',7,'{"model_version": "scripted", "content": {"parts": [{"text": "It is on shelf 4, and costs 34."}], "role": "model"}, "partial": false, "finish_reason": "STOP", "custom_metadata": {"wowbits_author": "195e137bf5ec4aa791587287a3a55e3d", "wowbits_speaker": "195e137bf5ec4aa791587287a3a55e3d"}, "usage_metadata": {"cached_content_token_count": 0, "candidates_token_count": 7, "prompt_token_count": 11, "total_token_count": 18}, "id": "7cfd0e46-1332-4190-a0e2-9b3eae76b305", "invocation_id": "e-8f5b27b6-3871-470a-a303-71ed60fd8e78", "author": "desk", "actions": {"state_delta": {}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "desk@1/desk@1", "output_for": ["desk@1/desk@1"], "message_as_output": true}, "branch": "desk@759c6075a6f1", "timestamp": 1798746676.2801423}');
INSERT INTO "reconciler_conversation_events" VALUES('195e137bf5ec4aa791587287a3a55e3d','ben','whales',8,'{"id": "24ebca29-2351-4844-b019-d9db103d7fc3", "invocation_id": "e-8f5b27b6-3871-470a-a303-71ed60fd8e78", "author": "desk", "actions": {"state_delta": {"last_answer": "It is on shelf 4, and costs 34."}, "artifact_delta": {}, "requested_auth_configs": {}, "requested_tool_confirmations": {}}, "node_info": {"path": "desk@1"}, "timestamp": 1798746676.2853363}');
CREATE TABLE reconciler_conversation_state (
	agent_id TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	conversation_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (agent_id, user_id, conversation_id, "key")
);
INSERT INTO "reconciler_conversation_state" VALUES('195e137bf5ec4aa791587287a3a55e3d','','','app:shop','"Quire"');
INSERT INTO "reconciler_conversation_state" VALUES('195e137bf5ec4aa791587287a3a55e3d','ana','prices','topic','"prices"');
INSERT INTO "reconciler_conversation_state" VALUES('195e137bf5ec4aa791587287a3a55e3d','ana','','user:name','"Zo\u00eb"');
INSERT INTO "reconciler_conversation_state" VALUES('195e137bf5ec4aa791587287a3a55e3d','ana','prices','last_answer','"It costs 20."');
INSERT INTO "reconciler_conversation_state" VALUES('195e137bf5ec4aa791587287a3a55e3d','ben','whales','last_answer','"It is on shelf 4, and costs 34."');
CREATE TABLE reconciler_conversations (
	agent_id TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	conversation_id TEXT NOT NULL, 
	length INTEGER NOT NULL, 
	updated_at DATETIME NOT NULL, 
	PRIMARY KEY (agent_id, user_id, conversation_id)
);
INSERT INTO "reconciler_conversations" VALUES('195e137bf5ec4aa791587287a3a55e3d','ana','prices',8,'2026-12-31 19:51:15.280913');
INSERT INTO "reconciler_conversations" VALUES('195e137bf5ec4aa791587287a3a55e3d','ben','whales',8,'2026-12-31 19:51:16.285622');
CREATE TABLE reconciler_projects (
	id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	environment TEXT, 
	revision INTEGER NOT NULL, 
	commit_id TEXT, 
	whole_commit_id TEXT, 
	rolled_back BOOLEAN NOT NULL, 
	shallow_time BIGINT, 
	PRIMARY KEY (id), 
	UNIQUE (name)
);
INSERT INTO "reconciler_projects" VALUES('5f716d2d811b4d3288e5c62c96f06b63','bookshop','prod',11,'31dcea6ee8d2ddcec4ab584f58243dcd7860b1e3','31dcea6ee8d2ddcec4ab584f58243dcd7860b1e3',0,NULL);
CREATE TABLE reconciler_resources (
	kind TEXT NOT NULL, 
	id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	project_id TEXT, 
	source TEXT, 
	spec TEXT NOT NULL, 
	PRIMARY KEY (kind, id)
);
INSERT INTO "reconciler_resources" VALUES('mcp','3663de96a8a8409b8734943df41d1d0a','catalogue','5f716d2d811b4d3288e5c62c96f06b63','agents.yaml','{"config":{"headers":{"Authorization":"Bearer ${env:CATALOGUE_TOKEN}","X-Shop":"made-up-header"}},"protect":false,"url":"http://localhost:8931/mcp"}');
INSERT INTO "reconciler_resources" VALUES('tool','c703eaee94394d2fb3228a1cd3effa60','find_book','5f716d2d811b4d3288e5c62c96f06b63','agents.yaml','{"apm":false,"description":"find_book tool","mcp_config_name":null,"protect":false,"python_function_name":"shelf","type":"PYTHON_FUNCTION","weni":{}}');
INSERT INTO "reconciler_resources" VALUES('tool','05c6c0c50a6640978e6b85010a7fdf47','search_catalogue','5f716d2d811b4d3288e5c62c96f06b63','agents.yaml','{"apm":false,"description":"search_catalogue tool","mcp_config_name":"catalogue","protect":false,"python_function_name":null,"type":"MCP_SERVER","weni":{}}');
INSERT INTO "reconciler_resources" VALUES('function','2e5940bd4958412b9560b54e9e6852f4','price_of','5f716d2d811b4d3288e5c62c96f06b63','functions/price_of/main.py','{"entrypoint":"main.py:price_of","files":{"discount.json":"1e6e8767c80674b0b38aca0f3bc374f72b82a26914960b830c9357a148cb9357","main.py":"9966442a7ad25026c534b72db278f0204f77f7cd92e6b7554951a17cdea87f6f"},"private_files":["discount.json"],"protect":false}');
INSERT INTO "reconciler_resources" VALUES('connector','0119e5445628463a837db9c3fb7486f7','prices','5f716d2d811b4d3288e5c62c96f06b63','agents.yaml','{"config":{"api_key":"made-up-key-2","cache":true,"retries":1},"protect":true,"provider":"custom","status":"ACTIVE"}');
INSERT INTO "reconciler_resources" VALUES('skill','b08aac018f3144178cbf366fc388333f','order','5f716d2d811b4d3288e5c62c96f06b63','agents.yaml','{"config":{"exec_mode":"parallel","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Order the cheapest offer.","protect":false,"skills":["librarian"],"tools":[]}');
INSERT INTO "reconciler_resources" VALUES('tool','e58a3549848b4b2bb794a8b0811bcf81','price_of','5f716d2d811b4d3288e5c62c96f06b63','agents.yaml','{"apm":true,"description":"Gives the price of a book.","mcp_config_name":null,"protect":false,"python_function_name":"price_of","type":"PYTHON_FUNCTION","weni":{}}');
INSERT INTO "reconciler_resources" VALUES('agent','195e137bf5ec4aa791587287a3a55e3d','desk','5f716d2d811b4d3288e5c62c96f06b63','agents.yaml','{"config":{"exec_mode":"llm","max_output_tokens":1000,"model":"gpt-4.1","model_config":{},"output_key":"last_answer","safety_settings":[],"temperature":0.2},"description":"Answers in the caf\u00e9, too \u2615","guardrails":["Never promise a refund."],"instructions":"Help the customers of {app:shop}. It''s 100% about books.\nThis one is {user:name}, and asks about {topic}.\n","protect":false,"routing":{"default":true,"keywords":["book","price"]},"skills":["librarian"],"status":"ACTIVE","tools":["price_of"],"weni":{}}');
INSERT INTO "reconciler_resources" VALUES('skill','69eaa44235274b399d8caaf3e2a8a035','research','5f716d2d811b4d3288e5c62c96f06b63','agents.yaml','{"config":{"exec_mode":"sequential","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Search, then compare.","protect":false,"skills":["search","weigh"],"tools":[]}');
INSERT INTO "reconciler_resources" VALUES('function','f6f848643106460d980cb125cf1950f6','shelf','5f716d2d811b4d3288e5c62c96f06b63','functions/shelf.py','{"entrypoint":"shelf.py:shelf","files":{"shelf.py":"1f5dc14909a5a67dc4ad7b40e8aef7db634a7442f0b87e9e9b56e49006827b80"},"private_files":[],"protect":false}');
INSERT INTO "reconciler_resources" VALUES('skill','14f623a2aa064800ab7abddf0cbf2932','weigh','5f716d2d811b4d3288e5c62c96f06b63','agents.yaml','{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Compare the offers in {found}.","protect":false,"skills":[],"tools":[]}');
INSERT INTO "reconciler_resources" VALUES('skill','1916f304e94d4f25acef02229bfd693f','librarian','5f716d2d811b4d3288e5c62c96f06b63','agents.yaml','{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Knows every shelf.","guardrails":[],"instructions":"Find books on the shelves.","protect":false,"skills":[],"tools":["find_book"]}');
INSERT INTO "reconciler_resources" VALUES('skill','d14c06b08e164c40b5d95881c6960a61','search','5f716d2d811b4d3288e5c62c96f06b63','agents.yaml','{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":"found","safety_settings":[],"temperature":0.0},"description":"","guardrails":[],"instructions":"Search the catalogue.","protect":false,"skills":[],"tools":["search_catalogue"]}');
INSERT INTO "reconciler_resources" VALUES('skill','aef9a52f63614905b63089920efb76bc','gift_wrap','5f716d2d811b4d3288e5c62c96f06b63','agents.yaml','{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Wrap the book.","protect":false,"skills":[],"tools":[]}');
INSERT INTO "reconciler_resources" VALUES('agent','3767845b74de47d195429f08252ca9ab','buyer','5f716d2d811b4d3288e5c62c96f06b63','agents.yaml','{"config":{"exec_mode":"sequential","max_output_tokens":4000,"model":"openai/gpt-4.1-mini","model_config":{"api_key":"made-up-model-key","top_p":0.9},"output_key":null,"safety_settings":[{"category":"HARM_CATEGORY_HARASSMENT","threshold":"BLOCK_ONLY_HIGH"}],"temperature":0.2},"description":"","guardrails":[],"instructions":"Buy what has sold out.","protect":false,"routing":{"default":false,"keywords":[]},"skills":["research","order"],"status":"MAINTENANCE","tools":[],"weni":{}}');
INSERT INTO "reconciler_resources" VALUES('function','015dc6add9f04009a0d0fbdc6db8efcf','courier.track','5f716d2d811b4d3288e5c62c96f06b63','weni/agent_definition.yaml','{"entrypoint":"main.py:Track","files":{"main.py":"51a3afba3a329044ea39383f049801f18c882e858480e3112510bd9bf875df06","requirements.txt":"ebf206bd17b40856161356787b67bd48f6d9f35bc882bc064dc65f140caf47fa"},"private_files":[],"protect":false}');
INSERT INTO "reconciler_resources" VALUES('function','9611b29b191e4d84a751a1228ce9a0f3','order_updates.shipped','5f716d2d811b4d3288e5c62c96f06b63','weni/agent_definition.yaml','{"entrypoint":"main.py:Check","files":{"main.py":"963c383fb16520b34432d05b56eb3d225542584c2afbca719f9011e0fc9808cf"},"private_files":[],"protect":false}');
INSERT INTO "reconciler_resources" VALUES('function','fc815bbf272d4942b9a0c4c9712ce0c5','order_updates.delayed','5f716d2d811b4d3288e5c62c96f06b63','weni/agent_definition.yaml','{"entrypoint":"main.py:Check","files":{"main.py":"e53711764809245bee550aeeacfc4a675653796914609ac297ffa1d27124de04"},"private_files":[],"protect":false}');
INSERT INTO "reconciler_resources" VALUES('function','136eb58ecd174ff2b6dc9cae39afb790','order_updates.pre_processing','5f716d2d811b4d3288e5c62c96f06b63','weni/agent_definition.yaml','{"entrypoint":"processing.py:Read","files":{"examples.json":"c9389d17adbaf7a661b0ba55a1e86360b64435850c09b48183f4e34900c308b9","processing.py":"da5a09ccc720b3190bff73ce5d4f56f0b05665e908a2008e3122c2673c0aa7ee"},"private_files":[],"protect":false}');
INSERT INTO "reconciler_resources" VALUES('tool','a9ee56098e914617bd153aced820dbf8','courier.track','5f716d2d811b4d3288e5c62c96f06b63','weni/agent_definition.yaml','{"apm":false,"description":"Finds a parcel.","mcp_config_name":null,"protect":false,"python_function_name":"courier.track","type":"PYTHON_FUNCTION","weni":{"key":"track","name":"Track Parcel","parameters":{"city":{"contact_field":true,"description":"Where to.","type":"string"},"code":{"description":"Its code.","required":true,"type":"string"}}}}');
INSERT INTO "reconciler_resources" VALUES('agent','97fdde9d7aab44a486bc434a575c14e6','courier','5f716d2d811b4d3288e5c62c96f06b63','weni/agent_definition.yaml','{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Follows parcels.","guardrails":["Never tell one customer about the parcel of another."],"instructions":"Answer each question about a delivery, briefly and kindly.","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":["courier.track"],"weni":{"components":[{"instructions":"Offer the next step.","type":"quick_replies"}],"constants":{"SPEED":{"default":"slow","label":"Speed","options":[{"label":"Slow","value":"slow"},{"label":"Fast","value":"fast"}],"required":false,"type":"select"},"UNIT":{"default":"lb","label":"Unit","max_length":9,"required":true,"type":"text"}},"credentials":{"api_key":{"is_confidential":true,"label":"API key","placeholder":"Your key"}},"name":"Courier"}}');
INSERT INTO "reconciler_resources" VALUES('agent','d5c2b665af8d4c89a5471003e2efda7a','order_updates','5f716d2d811b4d3288e5c62c96f06b63','weni/agent_definition.yaml','{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Tells customers about their orders.","guardrails":[],"instructions":"","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":[],"weni":{"language":"pt_BR","name":"Order Updates","pre_processing":{"function":"order_updates.pre_processing","result_examples_file":"examples.json"},"rules":[{"display_name":"Shipped","example":"Your order has left.","function":"order_updates.shipped","key":"shipped","start_condition":"The order has left.","template":"order_shipped"},{"display_name":"Delayed","function":"order_updates.delayed","key":"delayed","start_condition":"The order is late.","template":"order_delayed"}]}}');
CREATE TABLE reconciler_revisions (
	project_id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	applied_at DATETIME NOT NULL, 
	actor TEXT NOT NULL, 
	commit_id TEXT, 
	dirty BOOLEAN NOT NULL, 
	whole BOOLEAN NOT NULL, 
	restores INTEGER, 
	digest TEXT NOT NULL, 
	summary TEXT NOT NULL, 
	entries TEXT NOT NULL, 
	PRIMARY KEY (project_id, number)
);
INSERT INTO "reconciler_revisions" VALUES('5f716d2d811b4d3288e5c62c96f06b63',1,'2026-12-31 19:51:13.984813','ada','77b142fb910e4c96692f5edb2c9758032066bfd2',0,1,NULL,'5b48b16f7d7cda10f0a8939370ce21dc12d1c098bd6bc90afdcced6f9e56ce97','{"create": 21, "update": 0, "delete": 0, "adopt": 0, "rename": 0, "forget": 0}','[{"action":"create","address":["function","courier.track"],"affects":["courier"],"after":{"entrypoint":"main.py:Track","files":{"main.py":"51a3afba3a329044ea39383f049801f18c882e858480e3112510bd9bf875df06","requirements.txt":"ebf206bd17b40856161356787b67bd48f6d9f35bc882bc064dc65f140caf47fa"},"private_files":[],"protect":false},"id":"015dc6add9f04009a0d0fbdc6db8efcf","owned":true},{"action":"create","address":["function","order_updates.delayed"],"affects":["order_updates"],"after":{"entrypoint":"main.py:Check","files":{"main.py":"e53711764809245bee550aeeacfc4a675653796914609ac297ffa1d27124de04"},"private_files":[],"protect":false},"id":"fc815bbf272d4942b9a0c4c9712ce0c5","owned":true},{"action":"create","address":["function","order_updates.pre_processing"],"affects":["order_updates"],"after":{"entrypoint":"processing.py:Read","files":{"examples.json":"c9389d17adbaf7a661b0ba55a1e86360b64435850c09b48183f4e34900c308b9","processing.py":"da5a09ccc720b3190bff73ce5d4f56f0b05665e908a2008e3122c2673c0aa7ee"},"private_files":[],"protect":false},"id":"136eb58ecd174ff2b6dc9cae39afb790","owned":true},{"action":"create","address":["function","order_updates.shipped"],"affects":["order_updates"],"after":{"entrypoint":"main.py:Check","files":{"main.py":"963c383fb16520b34432d05b56eb3d225542584c2afbca719f9011e0fc9808cf"},"private_files":[],"protect":false},"id":"9611b29b191e4d84a751a1228ce9a0f3","owned":true},{"action":"create","address":["function","price_of"],"affects":["front_desk"],"after":{"entrypoint":"main.py:price_of","files":{"discount.json":"5028c67873b673434ffdb3300dfa87c11203bc7454dfd8e85656b88fc24b8b9d","main.py":"2f9725efd9df8b3edf30d6fcd3bb64761387c15096df77bd18d677c4b5bc50a4"},"private_files":["discount.json"],"protect":false},"id":"2e5940bd4958412b9560b54e9e6852f4","owned":true},{"action":"create","address":["function","shelf"],"affects":["buyer","front_desk"],"after":{"entrypoint":"shelf.py:shelf","files":{"shelf.py":"1f5dc14909a5a67dc4ad7b40e8aef7db634a7442f0b87e9e9b56e49006827b80"},"private_files":[],"protect":false},"id":"f6f848643106460d980cb125cf1950f6","owned":true},{"action":"create","address":["mcp","catalogue"],"affects":["buyer"],"after":{"config":{"headers":{"Authorization":"Bearer ${env:CATALOGUE_TOKEN}","X-Shop":"made-up-header"}},"protect":false,"url":"http://localhost:8931/mcp"},"id":"3663de96a8a8409b8734943df41d1d0a","owned":true},{"action":"create","address":["connector","prices"],"affects":["buyer","courier","front_desk","order_updates"],"after":{"config":{"api_key":"made-up-key-1","cache":true,"retries":1},"protect":true,"provider":"custom","status":"ACTIVE"},"id":"0119e5445628463a837db9c3fb7486f7","owned":true},{"action":"create","address":["tool","courier.track"],"affects":["courier"],"after":{"apm":false,"description":"Finds a parcel.","mcp_config_name":null,"protect":false,"python_function_name":"courier.track","type":"PYTHON_FUNCTION","weni":{"key":"track","name":"Track Parcel","parameters":{"city":{"contact_field":true,"description":"Where to.","type":"string"},"code":{"description":"Its code.","required":true,"type":"string"}}}},"id":"a9ee56098e914617bd153aced820dbf8","owned":true},{"action":"create","address":["tool","find_book"],"affects":["buyer","front_desk"],"after":{"apm":false,"description":"find_book tool","mcp_config_name":null,"protect":false,"python_function_name":"shelf","type":"PYTHON_FUNCTION","weni":{}},"id":"c703eaee94394d2fb3228a1cd3effa60","owned":true},{"action":"create","address":["tool","price_of"],"affects":["front_desk"],"after":{"apm":false,"description":"Gives the price of a book.","mcp_config_name":null,"protect":false,"python_function_name":"price_of","type":"PYTHON_FUNCTION","weni":{}},"id":"e58a3549848b4b2bb794a8b0811bcf81","owned":true},{"action":"create","address":["tool","search_catalogue"],"affects":["buyer"],"after":{"apm":false,"description":"search_catalogue tool","mcp_config_name":"catalogue","protect":false,"python_function_name":null,"type":"MCP_SERVER","weni":{}},"id":"05c6c0c50a6640978e6b85010a7fdf47","owned":true},{"action":"create","address":["skill","compare"],"affects":["buyer"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Compare the offers in {found}.","protect":false,"skills":[],"tools":[]},"id":"14f623a2aa064800ab7abddf0cbf2932","owned":true},{"action":"create","address":["skill","librarian"],"affects":["buyer","front_desk"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Knows the shelves.","guardrails":[],"instructions":"Find books on the shelves.","protect":false,"skills":[],"tools":["find_book"]},"id":"1916f304e94d4f25acef02229bfd693f","owned":true},{"action":"create","address":["skill","order"],"affects":["buyer"],"after":{"config":{"exec_mode":"parallel","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Order the best offer.","protect":false,"skills":["librarian"],"tools":[]},"id":"b08aac018f3144178cbf366fc388333f","owned":true},{"action":"create","address":["skill","research"],"affects":["buyer"],"after":{"config":{"exec_mode":"sequential","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Search, then compare.","protect":false,"skills":["search","compare"],"tools":[]},"id":"69eaa44235274b399d8caaf3e2a8a035","owned":true},{"action":"create","address":["skill","search"],"affects":["buyer"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":"found","safety_settings":[],"temperature":0.0},"description":"","guardrails":[],"instructions":"Search the catalogue.","protect":false,"skills":[],"tools":["search_catalogue"]},"id":"d14c06b08e164c40b5d95881c6960a61","owned":true},{"action":"create","address":["agent","buyer"],"affects":["buyer"],"after":{"config":{"exec_mode":"sequential","max_output_tokens":4000,"model":"openai/gpt-4.1-mini","model_config":{"api_key":"made-up-model-key","top_p":0.9},"output_key":null,"safety_settings":[{"category":"HARM_CATEGORY_HARASSMENT","threshold":"BLOCK_ONLY_HIGH"}],"temperature":0.2},"description":"","guardrails":[],"instructions":"Buy what is missing.","protect":false,"routing":{"default":false,"keywords":[]},"skills":["research","order"],"status":"MAINTENANCE","tools":[],"weni":{}},"id":"3767845b74de47d195429f08252ca9ab","owned":true},{"action":"create","address":["agent","courier"],"affects":["courier"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Follows parcels.","guardrails":["Never tell one customer about the parcel of another."],"instructions":"Answer each question about a delivery, briefly and kindly.","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":["courier.track"],"weni":{"components":[{"instructions":"Offer the next step.","type":"quick_replies"}],"constants":{"SPEED":{"default":"slow","label":"Speed","options":[{"label":"Slow","value":"slow"},{"label":"Fast","value":"fast"}],"required":false,"type":"select"},"UNIT":{"default":"kg","label":"Unit","max_length":9,"required":true,"type":"text"}},"credentials":{"api_key":{"is_confidential":true,"label":"API key","placeholder":"Your key"}},"name":"Courier"}},"id":"97fdde9d7aab44a486bc434a575c14e6","owned":true},{"action":"create","address":["agent","front_desk"],"affects":["front_desk"],"after":{"config":{"exec_mode":"llm","max_output_tokens":1000,"model":"gpt-4.1","model_config":{},"output_key":"last_answer","safety_settings":[],"temperature":0.2},"description":"Answers in the caf\u00e9, too \u2615","guardrails":["Never promise a refund."],"instructions":"Help the customers of {app:shop}. It''s 100% about books.\nThis one is {user:name}, and asks about {topic}.\n","protect":false,"routing":{"default":true,"keywords":["book","price"]},"skills":["librarian"],"status":"ACTIVE","tools":["price_of"],"weni":{}},"id":"195e137bf5ec4aa791587287a3a55e3d","owned":true},{"action":"create","address":["agent","order_updates"],"affects":["order_updates"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Tells customers about their orders.","guardrails":[],"instructions":"","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":[],"weni":{"language":"pt_BR","name":"Order Updates","pre_processing":{"function":"order_updates.pre_processing","result_examples_file":"examples.json"},"rules":[{"display_name":"Shipped","example":"Your order has left.","function":"order_updates.shipped","key":"shipped","start_condition":"The order has left.","template":"order_shipped"},{"display_name":"Delayed","function":"order_updates.delayed","key":"delayed","start_condition":"The order is late.","template":"order_delayed"}]}},"id":"d5c2b665af8d4c89a5471003e2efda7a","owned":true}]');
INSERT INTO "reconciler_revisions" VALUES('5f716d2d811b4d3288e5c62c96f06b63',2,'2026-12-31 19:51:15.370498','ada','0b4719f0b6f78513dca3ded04ced7a4042a2d07b',0,1,NULL,'3a525feb66c19d38fbfbb53e8a4efb5067274b7021fb6381f64b89a035694365','{"create": 0, "update": 4, "delete": 0, "adopt": 0, "rename": 0, "forget": 0}','[{"action":"update","address":["function","price_of"],"affects":["front_desk"],"after":{"entrypoint":"main.py:price_of","files":{"discount.json":"1e6e8767c80674b0b38aca0f3bc374f72b82a26914960b830c9357a148cb9357","main.py":"9966442a7ad25026c534b72db278f0204f77f7cd92e6b7554951a17cdea87f6f"},"private_files":["discount.json"],"protect":false},"before":{"entrypoint":"main.py:price_of","files":{"discount.json":"5028c67873b673434ffdb3300dfa87c11203bc7454dfd8e85656b88fc24b8b9d","main.py":"2f9725efd9df8b3edf30d6fcd3bb64761387c15096df77bd18d677c4b5bc50a4"},"private_files":["discount.json"],"protect":false},"id":"2e5940bd4958412b9560b54e9e6852f4","owned":true,"prior":["price_of",true,false]},{"action":"update","address":["connector","prices"],"affects":["buyer","courier","front_desk","order_updates"],"after":{"config":{"api_key":"made-up-key-2","cache":true,"retries":1},"protect":true,"provider":"custom","status":"ACTIVE"},"before":{"config":{"api_key":"made-up-key-1","cache":true,"retries":1},"protect":true,"provider":"custom","status":"ACTIVE"},"id":"0119e5445628463a837db9c3fb7486f7","owned":true,"prior":["prices",true,false]},{"action":"update","address":["skill","order"],"affects":["buyer"],"after":{"config":{"exec_mode":"parallel","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Order the cheapest offer.","protect":false,"skills":["librarian"],"tools":[]},"before":{"config":{"exec_mode":"parallel","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Order the best offer.","protect":false,"skills":["librarian"],"tools":[]},"id":"b08aac018f3144178cbf366fc388333f","owned":true,"prior":["order",true,false]},{"action":"update","address":["agent","courier"],"affects":["courier"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Follows parcels.","guardrails":["Never tell one customer about the parcel of another."],"instructions":"Answer each question about a delivery, briefly and kindly.","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":["courier.track"],"weni":{"components":[{"instructions":"Offer the next step.","type":"quick_replies"}],"constants":{"SPEED":{"default":"slow","label":"Speed","options":[{"label":"Slow","value":"slow"},{"label":"Fast","value":"fast"}],"required":false,"type":"select"},"UNIT":{"default":"lb","label":"Unit","max_length":9,"required":true,"type":"text"}},"credentials":{"api_key":{"is_confidential":true,"label":"API key","placeholder":"Your key"}},"name":"Courier"}},"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Follows parcels.","guardrails":["Never tell one customer about the parcel of another."],"instructions":"Answer each question about a delivery, briefly and kindly.","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":["courier.track"],"weni":{"components":[{"instructions":"Offer the next step.","type":"quick_replies"}],"constants":{"SPEED":{"default":"slow","label":"Speed","options":[{"label":"Slow","value":"slow"},{"label":"Fast","value":"fast"}],"required":false,"type":"select"},"UNIT":{"default":"kg","label":"Unit","max_length":9,"required":true,"type":"text"}},"credentials":{"api_key":{"is_confidential":true,"label":"API key","placeholder":"Your key"}},"name":"Courier"}},"id":"97fdde9d7aab44a486bc434a575c14e6","owned":true,"prior":["courier",true,false]}]');
INSERT INTO "reconciler_revisions" VALUES('5f716d2d811b4d3288e5c62c96f06b63',3,'2026-12-31 19:51:15.463806','ada','0b4719f0b6f78513dca3ded04ced7a4042a2d07b',0,0,NULL,'e85d30c36540a85f274a4903da20f9b3adf95a7a448fec447d69c0a01df9ee69','{"create": 0, "update": 1, "delete": 0, "adopt": 0, "rename": 0, "forget": 0}','[{"action":"update","address":["tool","price_of"],"affects":["front_desk"],"after":{"apm":true,"description":"Gives the price of a book.","mcp_config_name":null,"protect":false,"python_function_name":"price_of","type":"PYTHON_FUNCTION","weni":{}},"before":{"apm":false,"description":"Gives the price of a book.","mcp_config_name":null,"protect":false,"python_function_name":"price_of","type":"PYTHON_FUNCTION","weni":{}},"id":"e58a3549848b4b2bb794a8b0811bcf81","owned":true,"prior":["price_of",true,false]}]');
INSERT INTO "reconciler_revisions" VALUES('5f716d2d811b4d3288e5c62c96f06b63',4,'2026-12-31 19:51:15.552768','ada','bbeb83c6574362085789e43ba0d5bf71f708326e',0,1,NULL,'779dcdc614a169e9147da6f51be2fe7e732ddc6628422111c489718862addeec','{"create": 0, "update": 0, "delete": 0, "adopt": 0, "rename": 2, "forget": 0}','[{"action":"rename","address":["skill","weigh"],"affects":["buyer"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Compare the offers in {found}.","protect":false,"skills":[],"tools":[]},"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Compare the offers in {found}.","protect":false,"skills":[],"tools":[]},"id":"14f623a2aa064800ab7abddf0cbf2932","owned":true,"previous":["skill","compare"],"prior":["compare",true,false]},{"action":"rename","address":["agent","desk"],"affects":["desk"],"after":{"config":{"exec_mode":"llm","max_output_tokens":1000,"model":"gpt-4.1","model_config":{},"output_key":"last_answer","safety_settings":[],"temperature":0.2},"description":"Answers in the caf\u00e9, too \u2615","guardrails":["Never promise a refund."],"instructions":"Help the customers of {app:shop}. It''s 100% about books.\nThis one is {user:name}, and asks about {topic}.\n","protect":false,"routing":{"default":true,"keywords":["book","price"]},"skills":["librarian"],"status":"ACTIVE","tools":["price_of"],"weni":{}},"before":{"config":{"exec_mode":"llm","max_output_tokens":1000,"model":"gpt-4.1","model_config":{},"output_key":"last_answer","safety_settings":[],"temperature":0.2},"description":"Answers in the caf\u00e9, too \u2615","guardrails":["Never promise a refund."],"instructions":"Help the customers of {app:shop}. It''s 100% about books.\nThis one is {user:name}, and asks about {topic}.\n","protect":false,"routing":{"default":true,"keywords":["book","price"]},"skills":["librarian"],"status":"ACTIVE","tools":["price_of"],"weni":{}},"id":"195e137bf5ec4aa791587287a3a55e3d","owned":true,"previous":["agent","front_desk"],"prior":["front_desk",true,false]}]');
INSERT INTO "reconciler_revisions" VALUES('5f716d2d811b4d3288e5c62c96f06b63',5,'2026-12-31 19:51:15.620661','ada','bbeb83c6574362085789e43ba0d5bf71f708326e',0,1,NULL,'da27e0536671346e48ea8e408b0ef967174e4f00323eff2314fc172f834bc695','{"create": 0, "update": 2, "delete": 0, "adopt": 0, "rename": 0, "forget": 0}','[{"action":"update","address":["function","shelf"],"affects":["buyer","desk"],"after":{"entrypoint":"shelf.py:shelf","files":{"shelf.py":"1f5dc14909a5a67dc4ad7b40e8aef7db634a7442f0b87e9e9b56e49006827b80"},"private_files":[],"protect":false},"applied":{"entrypoint":"shelf.py:shelf","files":{"shelf.py":"1f5dc14909a5a67dc4ad7b40e8aef7db634a7442f0b87e9e9b56e49006827b80"},"private_files":[],"protect":false},"before":{"entrypoint":"shelf.py:shelf","files":{"shelf.py":"ab891b024ebf9d8943026fbdfc1660c7f9a08f0f62543f7ed97e063c0f3e1f99"},"private_files":[],"protect":false},"id":"f6f848643106460d980cb125cf1950f6","owned":true,"prior":["shelf",true,{"entrypoint":"shelf.py:shelf","files":{"shelf.py":"1f5dc14909a5a67dc4ad7b40e8aef7db634a7442f0b87e9e9b56e49006827b80"},"private_files":[],"protect":false}]},{"action":"update","address":["skill","weigh"],"affects":["buyer"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Compare the offers in {found}.","protect":false,"skills":[],"tools":[]},"applied":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Compare the offers in {found}.","protect":false,"skills":[],"tools":[]},"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":1.0},"description":"","guardrails":[],"instructions":"Hotfix","protect":false,"skills":[],"tools":[]},"id":"14f623a2aa064800ab7abddf0cbf2932","owned":true,"prior":["weigh",true,{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Compare the offers in {found}.","protect":false,"skills":[],"tools":[]}]}]');
INSERT INTO "reconciler_revisions" VALUES('5f716d2d811b4d3288e5c62c96f06b63',6,'2026-12-31 19:51:15.688539','ada','9b8bc673501f3af5d5e86aeefc9f503f6ab52e3e',0,1,NULL,'4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945','{"create": 0, "update": 0, "delete": 0, "adopt": 0, "rename": 0, "forget": 0}','[{"action":"accept","address":["skill","librarian"],"affects":[],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Knows every shelf.","guardrails":[],"instructions":"Find books on the shelves.","protect":false,"skills":[],"tools":["find_book"]},"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Knows the shelves.","guardrails":[],"instructions":"Find books on the shelves.","protect":false,"skills":[],"tools":["find_book"]},"id":"1916f304e94d4f25acef02229bfd693f","owned":true,"prior":["librarian",true,false]}]');
INSERT INTO "reconciler_revisions" VALUES('5f716d2d811b4d3288e5c62c96f06b63',7,'2026-12-31 19:51:15.741383','ada','9b8bc673501f3af5d5e86aeefc9f503f6ab52e3e',0,1,NULL,'2f84342a5d25eae3090a72893fc38cb641de710052ba66746fcdb78ad152575c','{"create": 0, "update": 2, "delete": 0, "adopt": 0, "rename": 0, "forget": 0}','[{"action":"update","address":["skill","search"],"affects":["buyer"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":"found","safety_settings":[],"temperature":0.0},"description":"","guardrails":[],"instructions":"Search the catalogue.","protect":false,"skills":[],"tools":["search_catalogue"]},"applied":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":"found","safety_settings":[],"temperature":0.0},"description":"","guardrails":[],"instructions":"Search the catalogue.","protect":false,"skills":[],"tools":["search_catalogue"]},"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":"found","safety_settings":[],"temperature":0.0},"description":"","guardrails":[],"instructions":"Search the catalogue.","malformed_exec_mode":"NULL","protect":false,"skills":[],"tools":["search_catalogue"]},"id":"d14c06b08e164c40b5d95881c6960a61","owned":true,"prior":["search",true,{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":"found","safety_settings":[],"temperature":0.0},"description":"","guardrails":[],"instructions":"Search the catalogue.","protect":false,"skills":[],"tools":["search_catalogue"]}]},{"action":"update","address":["agent","buyer"],"affects":["buyer"],"after":{"config":{"exec_mode":"sequential","max_output_tokens":4000,"model":"openai/gpt-4.1-mini","model_config":{"api_key":"made-up-model-key","top_p":0.9},"output_key":null,"safety_settings":[{"category":"HARM_CATEGORY_HARASSMENT","threshold":"BLOCK_ONLY_HIGH"}],"temperature":0.2},"description":"","guardrails":[],"instructions":"Buy what is missing.","protect":false,"routing":{"default":false,"keywords":[]},"skills":["research","order"],"status":"MAINTENANCE","tools":[],"weni":{}},"applied":{"config":{"exec_mode":"sequential","max_output_tokens":4000,"model":"openai/gpt-4.1-mini","model_config":{"api_key":"made-up-model-key","top_p":0.9},"output_key":null,"safety_settings":[{"category":"HARM_CATEGORY_HARASSMENT","threshold":"BLOCK_ONLY_HIGH"}],"temperature":0.2},"description":"","guardrails":[],"instructions":"Buy what is missing.","protect":false,"routing":{"default":false,"keywords":[]},"skills":["research","order"],"status":"MAINTENANCE","tools":[],"weni":{}},"before":{"config":{"exec_mode":"sequential","max_output_tokens":4000,"model":"openai/gpt-4.1-mini","model_config":{"api_key":"made-up-model-key","top_p":0.9},"output_key":null,"safety_settings":[{"category":"HARM_CATEGORY_HARASSMENT","threshold":"BLOCK_ONLY_HIGH"}],"temperature":0.2},"description":"","guardrails":[],"instructions":"Buy what is missing.","protect":false,"routing":{"default":false,"keywords":[]},"skills":["research","order"],"status":"MAINTENANCE","stray_links":{"librarian":"attached, but has no step"},"tools":[],"weni":{}},"id":"3767845b74de47d195429f08252ca9ab","owned":true,"prior":["buyer",true,{"config":{"exec_mode":"sequential","max_output_tokens":4000,"model":"openai/gpt-4.1-mini","model_config":{"api_key":"made-up-model-key","top_p":0.9},"output_key":null,"safety_settings":[{"category":"HARM_CATEGORY_HARASSMENT","threshold":"BLOCK_ONLY_HIGH"}],"temperature":0.2},"description":"","guardrails":[],"instructions":"Buy what is missing.","protect":false,"routing":{"default":false,"keywords":[]},"skills":["research","order"],"status":"MAINTENANCE","tools":[],"weni":{}}]}]');
INSERT INTO "reconciler_revisions" VALUES('5f716d2d811b4d3288e5c62c96f06b63',8,'2026-12-31 19:51:15.807570','ada','65512ed03947cf86b2b1f4ba0e64cb4a86c92d34',0,1,NULL,'b33867774af67f99cfcb39343662ecacfef96ef9a38fcbeeead85aaef68b2088','{"create": 0, "update": 0, "delete": 0, "adopt": 1, "rename": 0, "forget": 0}','[{"action":"adopt","address":["skill","gift_wrap"],"affects":[],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Wrap the book.","protect":false,"skills":[],"tools":[]},"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Made by hand.","protect":false,"skills":[],"tools":[]},"id":"aef9a52f63614905b63089920efb76bc","owned":true,"prior":["gift_wrap",false,{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Made by hand.","protect":false,"skills":[],"tools":[]}]}]');
INSERT INTO "reconciler_revisions" VALUES('5f716d2d811b4d3288e5c62c96f06b63',9,'2026-12-31 19:51:15.883763','ada','1a9ac405943a4625d449168d23c44ffe7fc1dbf8',0,1,NULL,'8f4f8c257b6fbc8088d382861aa0199d9b841fc261ae10310fb59f1bcf4b5a29','{"create": 0, "update": 0, "delete": 7, "adopt": 0, "rename": 0, "forget": 1}','[{"action":"delete","address":["function","courier.track"],"affects":["courier"],"before":{"entrypoint":"main.py:Track","files":{"main.py":"51a3afba3a329044ea39383f049801f18c882e858480e3112510bd9bf875df06","requirements.txt":"ebf206bd17b40856161356787b67bd48f6d9f35bc882bc064dc65f140caf47fa"},"private_files":[],"protect":false},"id":"015dc6add9f04009a0d0fbdc6db8efcf","owned":false,"prior":["courier.track",true,false]},{"action":"delete","address":["function","order_updates.delayed"],"affects":["order_updates"],"before":{"entrypoint":"main.py:Check","files":{"main.py":"e53711764809245bee550aeeacfc4a675653796914609ac297ffa1d27124de04"},"private_files":[],"protect":false},"id":"fc815bbf272d4942b9a0c4c9712ce0c5","owned":false,"prior":["order_updates.delayed",true,false]},{"action":"delete","address":["function","order_updates.pre_processing"],"affects":["order_updates"],"before":{"entrypoint":"processing.py:Read","files":{"examples.json":"c9389d17adbaf7a661b0ba55a1e86360b64435850c09b48183f4e34900c308b9","processing.py":"da5a09ccc720b3190bff73ce5d4f56f0b05665e908a2008e3122c2673c0aa7ee"},"private_files":[],"protect":false},"id":"136eb58ecd174ff2b6dc9cae39afb790","owned":false,"prior":["order_updates.pre_processing",true,false]},{"action":"delete","address":["function","order_updates.shipped"],"affects":["order_updates"],"before":{"entrypoint":"main.py:Check","files":{"main.py":"963c383fb16520b34432d05b56eb3d225542584c2afbca719f9011e0fc9808cf"},"private_files":[],"protect":false},"id":"9611b29b191e4d84a751a1228ce9a0f3","owned":false,"prior":["order_updates.shipped",true,false]},{"action":"delete","address":["tool","courier.track"],"affects":["courier"],"before":{"apm":false,"description":"Finds a parcel.","mcp_config_name":null,"protect":false,"python_function_name":"courier.track","type":"PYTHON_FUNCTION","weni":{"key":"track","name":"Track Parcel","parameters":{"city":{"contact_field":true,"description":"Where to.","type":"string"},"code":{"description":"Its code.","required":true,"type":"string"}}}},"id":"a9ee56098e914617bd153aced820dbf8","owned":false,"prior":["courier.track",true,false]},{"action":"forget","address":["skill","gift_wrap"],"affects":[],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Wrap the book.","protect":false,"skills":[],"tools":[]},"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Wrap the book.","protect":false,"skills":[],"tools":[]},"id":"aef9a52f63614905b63089920efb76bc","owned":false,"prior":["gift_wrap",true,false]},{"action":"delete","address":["agent","courier"],"affects":["courier"],"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Follows parcels.","guardrails":["Never tell one customer about the parcel of another."],"instructions":"Answer each question about a delivery, briefly and kindly.","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":["courier.track"],"weni":{"components":[{"instructions":"Offer the next step.","type":"quick_replies"}],"constants":{"SPEED":{"default":"slow","label":"Speed","options":[{"label":"Slow","value":"slow"},{"label":"Fast","value":"fast"}],"required":false,"type":"select"},"UNIT":{"default":"lb","label":"Unit","max_length":9,"required":true,"type":"text"}},"credentials":{"api_key":{"is_confidential":true,"label":"API key","placeholder":"Your key"}},"name":"Courier"}},"id":"97fdde9d7aab44a486bc434a575c14e6","owned":false,"prior":["courier",true,false]},{"action":"delete","address":["agent","order_updates"],"affects":["order_updates"],"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Tells customers about their orders.","guardrails":[],"instructions":"","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":[],"weni":{"language":"pt_BR","name":"Order Updates","pre_processing":{"function":"order_updates.pre_processing","result_examples_file":"examples.json"},"rules":[{"display_name":"Shipped","example":"Your order has left.","function":"order_updates.shipped","key":"shipped","start_condition":"The order has left.","template":"order_shipped"},{"display_name":"Delayed","function":"order_updates.delayed","key":"delayed","start_condition":"The order is late.","template":"order_delayed"}]}},"id":"d5c2b665af8d4c89a5471003e2efda7a","owned":false,"prior":["order_updates",true,false]}]');
INSERT INTO "reconciler_revisions" VALUES('5f716d2d811b4d3288e5c62c96f06b63',10,'2026-12-31 19:51:15.933053','ada','65512ed03947cf86b2b1f4ba0e64cb4a86c92d34',0,1,8,'7e7e74d50a0cb12e663c444e4c3f104a4ed4612c80d077179dbb57c75c6b7019','{"create": 7, "update": 0, "delete": 0, "adopt": 1, "rename": 0, "forget": 0}','[{"action":"create","address":["function","courier.track"],"affects":["courier"],"after":{"entrypoint":"main.py:Track","files":{"main.py":"51a3afba3a329044ea39383f049801f18c882e858480e3112510bd9bf875df06","requirements.txt":"ebf206bd17b40856161356787b67bd48f6d9f35bc882bc064dc65f140caf47fa"},"private_files":[],"protect":false},"id":"015dc6add9f04009a0d0fbdc6db8efcf","owned":true},{"action":"create","address":["function","order_updates.delayed"],"affects":["order_updates"],"after":{"entrypoint":"main.py:Check","files":{"main.py":"e53711764809245bee550aeeacfc4a675653796914609ac297ffa1d27124de04"},"private_files":[],"protect":false},"id":"fc815bbf272d4942b9a0c4c9712ce0c5","owned":true},{"action":"create","address":["function","order_updates.pre_processing"],"affects":["order_updates"],"after":{"entrypoint":"processing.py:Read","files":{"examples.json":"c9389d17adbaf7a661b0ba55a1e86360b64435850c09b48183f4e34900c308b9","processing.py":"da5a09ccc720b3190bff73ce5d4f56f0b05665e908a2008e3122c2673c0aa7ee"},"private_files":[],"protect":false},"id":"136eb58ecd174ff2b6dc9cae39afb790","owned":true},{"action":"create","address":["function","order_updates.shipped"],"affects":["order_updates"],"after":{"entrypoint":"main.py:Check","files":{"main.py":"963c383fb16520b34432d05b56eb3d225542584c2afbca719f9011e0fc9808cf"},"private_files":[],"protect":false},"id":"9611b29b191e4d84a751a1228ce9a0f3","owned":true},{"action":"create","address":["tool","courier.track"],"affects":["courier"],"after":{"apm":false,"description":"Finds a parcel.","mcp_config_name":null,"protect":false,"python_function_name":"courier.track","type":"PYTHON_FUNCTION","weni":{"key":"track","name":"Track Parcel","parameters":{"city":{"contact_field":true,"description":"Where to.","type":"string"},"code":{"description":"Its code.","required":true,"type":"string"}}}},"id":"a9ee56098e914617bd153aced820dbf8","owned":true},{"action":"adopt","address":["skill","gift_wrap"],"affects":[],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Wrap the book.","protect":false,"skills":[],"tools":[]},"before":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Wrap the book.","protect":false,"skills":[],"tools":[]},"id":"aef9a52f63614905b63089920efb76bc","owned":true,"prior":["gift_wrap",false,{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"","guardrails":[],"instructions":"Wrap the book.","protect":false,"skills":[],"tools":[]}]},{"action":"create","address":["agent","courier"],"affects":["courier"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Follows parcels.","guardrails":["Never tell one customer about the parcel of another."],"instructions":"Answer each question about a delivery, briefly and kindly.","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":["courier.track"],"weni":{"components":[{"instructions":"Offer the next step.","type":"quick_replies"}],"constants":{"SPEED":{"default":"slow","label":"Speed","options":[{"label":"Slow","value":"slow"},{"label":"Fast","value":"fast"}],"required":false,"type":"select"},"UNIT":{"default":"lb","label":"Unit","max_length":9,"required":true,"type":"text"}},"credentials":{"api_key":{"is_confidential":true,"label":"API key","placeholder":"Your key"}},"name":"Courier"}},"id":"97fdde9d7aab44a486bc434a575c14e6","owned":true},{"action":"create","address":["agent","order_updates"],"affects":["order_updates"],"after":{"config":{"exec_mode":"llm","max_output_tokens":32000,"model":"gpt-4.1","model_config":{},"output_key":null,"safety_settings":[],"temperature":0.2},"description":"Tells customers about their orders.","guardrails":[],"instructions":"","protect":false,"routing":{"default":false,"keywords":[]},"skills":[],"status":"ACTIVE","tools":[],"weni":{"language":"pt_BR","name":"Order Updates","pre_processing":{"function":"order_updates.pre_processing","result_examples_file":"examples.json"},"rules":[{"display_name":"Shipped","example":"Your order has left.","function":"order_updates.shipped","key":"shipped","start_condition":"The order has left.","template":"order_shipped"},{"display_name":"Delayed","function":"order_updates.delayed","key":"delayed","start_condition":"The order is late.","template":"order_delayed"}]}},"id":"d5c2b665af8d4c89a5471003e2efda7a","owned":true}]');
INSERT INTO "reconciler_revisions" VALUES('5f716d2d811b4d3288e5c62c96f06b63',11,'2026-12-31 19:51:16.017130','ada','31dcea6ee8d2ddcec4ab584f58243dcd7860b1e3',0,1,NULL,'7a95d8b105f48e6d53b0c2d542d9788022f6f1bf3f6efe887867b213526e86c3','{"create": 0, "update": 1, "delete": 0, "adopt": 0, "rename": 0, "forget": 0}','[{"action":"update","address":["agent","buyer"],"affects":["buyer"],"after":{"config":{"exec_mode":"sequential","max_output_tokens":4000,"model":"openai/gpt-4.1-mini","model_config":{"api_key":"made-up-model-key","top_p":0.9},"output_key":null,"safety_settings":[{"category":"HARM_CATEGORY_HARASSMENT","threshold":"BLOCK_ONLY_HIGH"}],"temperature":0.2},"description":"","guardrails":[],"instructions":"Buy what has sold out.","protect":false,"routing":{"default":false,"keywords":[]},"skills":["research","order"],"status":"MAINTENANCE","tools":[],"weni":{}},"before":{"config":{"exec_mode":"sequential","max_output_tokens":4000,"model":"openai/gpt-4.1-mini","model_config":{"api_key":"made-up-model-key","top_p":0.9},"output_key":null,"safety_settings":[{"category":"HARM_CATEGORY_HARASSMENT","threshold":"BLOCK_ONLY_HIGH"}],"temperature":0.2},"description":"","guardrails":[],"instructions":"Buy what is missing.","protect":false,"routing":{"default":false,"keywords":[]},"skills":["research","order"],"status":"MAINTENANCE","tools":[],"weni":{}},"id":"3767845b74de47d195429f08252ca9ab","owned":true,"prior":["buyer",true,false]}]');
CREATE TABLE reconciler_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT reconciler_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "reconciler_version" VALUES('0001');
CREATE TABLE sequential_agent_exec_order (
	id UUID NOT NULL, 
	agent_id UUID NOT NULL, 
	skill_id UUID NOT NULL, 
	sequence_num INTEGER NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(agent_id) REFERENCES agents (id) ON DELETE CASCADE, 
	FOREIGN KEY(skill_id) REFERENCES skills (id) ON DELETE CASCADE
);
INSERT INTO "sequential_agent_exec_order" VALUES('10979c41892748dca9f98dfb6574f396','3767845b74de47d195429f08252ca9ab','69eaa44235274b399d8caaf3e2a8a035',1);
INSERT INTO "sequential_agent_exec_order" VALUES('4e74956c97e64d6ca31bef37ef06f46f','3767845b74de47d195429f08252ca9ab','b08aac018f3144178cbf366fc388333f',2);
CREATE TABLE sequential_skill_exec_order (
	id UUID NOT NULL, 
	parent_skill_id UUID NOT NULL, 
	child_skill_id UUID NOT NULL, 
	sequence_num INTEGER NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(parent_skill_id) REFERENCES skills (id) ON DELETE CASCADE, 
	FOREIGN KEY(child_skill_id) REFERENCES skills (id) ON DELETE CASCADE
);
INSERT INTO "sequential_skill_exec_order" VALUES('802e4f1b6a61417984ef7557ee0c2d59','69eaa44235274b399d8caaf3e2a8a035','d14c06b08e164c40b5d95881c6960a61',1);
INSERT INTO "sequential_skill_exec_order" VALUES('62542e525aa34b668a30665f460cb518','69eaa44235274b399d8caaf3e2a8a035','14f623a2aa064800ab7abddf0cbf2932',2);
CREATE TABLE skill_skills (
	id UUID NOT NULL, 
	parent_skill_id UUID NOT NULL, 
	child_skill_id UUID NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(parent_skill_id) REFERENCES skills (id) ON DELETE CASCADE, 
	FOREIGN KEY(child_skill_id) REFERENCES skills (id) ON DELETE CASCADE
);
INSERT INTO "skill_skills" VALUES('e673dc43913d4efab4212d7096ee05d5','b08aac018f3144178cbf366fc388333f','1916f304e94d4f25acef02229bfd693f');
INSERT INTO "skill_skills" VALUES('8c76f4c039a04835ab6e5298ceccdc69','69eaa44235274b399d8caaf3e2a8a035','d14c06b08e164c40b5d95881c6960a61');
INSERT INTO "skill_skills" VALUES('55adf839d49f418ea8cd2b8ba4d47d36','69eaa44235274b399d8caaf3e2a8a035','14f623a2aa064800ab7abddf0cbf2932');
CREATE TABLE skill_tools (
	skill_id UUID NOT NULL, 
	tool_id UUID NOT NULL, 
	PRIMARY KEY (skill_id, tool_id), 
	FOREIGN KEY(skill_id) REFERENCES skills (id) ON DELETE CASCADE, 
	FOREIGN KEY(tool_id) REFERENCES tools (id) ON DELETE CASCADE
);
INSERT INTO "skill_tools" VALUES('1916f304e94d4f25acef02229bfd693f','c703eaee94394d2fb3228a1cd3effa60');
INSERT INTO "skill_tools" VALUES('d14c06b08e164c40b5d95881c6960a61','05c6c0c50a6640978e6b85010a7fdf47');
CREATE TABLE skills (
	id UUID NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	description TEXT, 
	instructions TEXT NOT NULL, 
	default_model VARCHAR(255) NOT NULL, 
	default_model_config JSON, 
	temperature FLOAT, 
	max_output_tokens INTEGER, 
	safety_settings JSON, 
	exec_mode VARCHAR(10), 
	output_key VARCHAR(255), 
	PRIMARY KEY (id), 
	UNIQUE (name)
);
INSERT INTO "skills" VALUES('14f623a2aa064800ab7abddf0cbf2932','weigh','','Compare the offers in {found}.','gpt-4.1','{}',0.2,32000,'[]','LLM',NULL);
INSERT INTO "skills" VALUES('1916f304e94d4f25acef02229bfd693f','librarian','Knows every shelf.','Find books on the shelves.','gpt-4.1','{}',0.2,32000,'[]','LLM',NULL);
INSERT INTO "skills" VALUES('b08aac018f3144178cbf366fc388333f','order','','Order the cheapest offer.','gpt-4.1','{}',0.2,32000,'[]','PARALLEL',NULL);
INSERT INTO "skills" VALUES('69eaa44235274b399d8caaf3e2a8a035','research','','Search, then compare.','gpt-4.1','{}',0.2,32000,'[]','SEQUENTIAL',NULL);
INSERT INTO "skills" VALUES('d14c06b08e164c40b5d95881c6960a61','search','','Search the catalogue.','gpt-4.1','{}',0.0,32000,'[]','LLM','found');
INSERT INTO "skills" VALUES('aef9a52f63614905b63089920efb76bc','gift_wrap','','Wrap the book.','gpt-4.1','{}',0.2,32000,'[]','LLM',NULL);
INSERT INTO "skills" VALUES('a6b065f65d0346438c52045570503215','not_ours',NULL,'Made by hand.','gpt-4.1',NULL,NULL,NULL,NULL,'LLM',NULL);
CREATE TABLE tools (
	id UUID NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	description TEXT, 
	type VARCHAR(15) NOT NULL, 
	python_function_id UUID, 
	mcp_config_id UUID, 
	PRIMARY KEY (id), 
	UNIQUE (name), 
	FOREIGN KEY(python_function_id) REFERENCES python_functions (id), 
	FOREIGN KEY(mcp_config_id) REFERENCES mcp_configs (id)
);
INSERT INTO "tools" VALUES('c703eaee94394d2fb3228a1cd3effa60','find_book','find_book tool','PYTHON_FUNCTION','f6f848643106460d980cb125cf1950f6',NULL);
INSERT INTO "tools" VALUES('e58a3549848b4b2bb794a8b0811bcf81','price_of','Gives the price of a book.','PYTHON_FUNCTION','2e5940bd4958412b9560b54e9e6852f4',NULL);
INSERT INTO "tools" VALUES('05c6c0c50a6640978e6b85010a7fdf47','search_catalogue','search_catalogue tool','MCP_SERVER',NULL,'3663de96a8a8409b8734943df41d1d0a');
INSERT INTO "tools" VALUES('a9ee56098e914617bd153aced820dbf8','courier.track','Finds a parcel.','PYTHON_FUNCTION','015dc6add9f04009a0d0fbdc6db8efcf',NULL);
CREATE TABLE users (
	id UUID NOT NULL, 
	first_name VARCHAR(255) NOT NULL, 
	last_name VARCHAR(255) NOT NULL, 
	email VARCHAR(255) NOT NULL, 
	created_at DATETIME, 
	updated_at DATETIME, 
	is_active BOOLEAN, 
	PRIMARY KEY (id), 
	UNIQUE (email)
);
COMMIT;
