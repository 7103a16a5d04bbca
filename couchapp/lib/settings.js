// Filled in by Jinja2 from harness/skyloft/policy.py.
exports.limits = JSON.parse('{{ limits | tojson }}');
exports.roles = JSON.parse('{{ roles | tojson }}');
exports.prefixes = JSON.parse('{{ prefixes | tojson }}');
exports.expectable = JSON.parse('{{ expectable | tojson }}');
exports.channelIds = JSON.parse('{{ channel_ids | tojson }}');
exports.callsignRole = JSON.parse('{{ callsign_role | tojson }}');
