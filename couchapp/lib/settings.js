// Filled in by Jinja2 from harness/skyloft/policy.py.
exports.limits = JSON.parse('{{ limits | tojson }}');
exports.roles = JSON.parse('{{ roles | tojson }}');
exports.prefixes = JSON.parse('{"info": "listener_info:", "note": "note:"}');
exports.channelIds = JSON.parse('{"channel": ["channel:", "token"], "ack": ["ack:", "token"], "claim": ["chid:", "chid"], "device": ["device:", "uaid"]}');
exports.callsignRole = JSON.parse('{{ callsign_role | tojson }}');
