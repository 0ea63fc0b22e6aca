// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/waf/sql_words.h"

struct tfw_sql_words tfw_sql_words __read_mostly;

/* Words that the grammar need not tell apart share a token, named after one of them. */
static const struct tfw_words words[] = {
	{ SQL_LOGIC, "and or xor" },
	{ SQL_NOT, "not" },
	{ SQL_LIKE, "like rlike ilike regexp glob between match" },
	{ SQL_IN, "in" },
	{ SQL_IS, "is" },
	{ SQL_OPERATOR, "div" },
	{ SQL_TRUTH, "true false" },
	{ SQL_NULL, "null" },
	{ SQL_TYPE, "nq _utf8 _utf8mb4 _latin1 _binary _ascii date time timestamp text int" },
	{ SQL_TYPE, "integer bool delay" },
	{ SQL_ALL, "all distinct distinctrow any some binary interval prior unique temp" },
	{ SQL_ALL, "temporary" },
	{ SQL_SUFFIX, "asc desc end notnull nulls first last rows row only rollup boolean mode" },
	{ SQL_SUFFIX, "day hour minute second month year sounds similar member nowait share key" },
	{ SQL_INFIX, "then else escape collate mod using for with to zone of against over at do" },
	{ SQL_INFIX, "separator overlaps returning" },
	{ SQL_AS, "as" },
	{ SQL_CASE, "case" },
	{ SQL_WHEN, "when" },
	{ SQL_IF, "if iif while" },
	{ SQL_FUNCTION, "abs ascii avg bin bit_length cast ceil ceiling char char_length" },
	{ SQL_FUNCTION, "character_length charindex chr coalesce concat concat_ws conv convert" },
	{ SQL_FUNCTION, "count current_setting datalength decode elt exists exp find_in_set" },
	{ SQL_FUNCTION, "floor from_base64 generate_series getdate greatest group_concat" },
	{ SQL_FUNCTION, "has_dbaccess hex ifnull instr is_member is_srvrolemember isnull" },
	{ SQL_FUNCTION, "json_arrayagg json_extract json_keys lcase least len length listagg" },
	{ SQL_FUNCTION, "locate lower lpad ltrim make_set max md5 mid min nchar now nullif nvl" },
	{ SQL_FUNCTION, "ord patindex position pow power quote rand random rawtohex regexp_like" },
	{ SQL_FUNCTION, "repeat reverse round rpad rtrim serverproperty sha1 soundex strcmp" },
	{ SQL_FUNCTION, "string_agg substr substring substring_index sum sysdate to_base64" },
	{ SQL_FUNCTION, "to_char to_number trim typeof ucase unhex unicode upper xmltype" },
	{ SQL_INQUIRY, "basedir connection_id current_database current_schema current_user" },
	{ SQL_INQUIRY, "datadir db_name global host_name hostname servername session_user" },
	{ SQL_INQUIRY, "sqlite_version suser_name suser_sname system_user tmpdir user_name" },
	{ SQL_INQUIRY, "version version_comment" },
	{ SQL_HARMFUL, "sleep benchmark pg_sleep pg_sleep_for pg_sleep_until randomblob zeroblob" },
	{ SQL_HARMFUL, "extractvalue updatexml gtid_subset gtid_subtract name_const analyse" },
	{ SQL_HARMFUL, "st_latfromgeohash st_longfromgeohash st_pointfromgeohash load_file" },
	{ SQL_HARMFUL, "load_extension pg_read_file pg_read_binary_file pg_ls_dir lo_import" },
	{ SQL_HARMFUL, "lo_export dblink dblink_connect query_to_xml openrowset opendatasource" },
	{ SQL_HARMFUL, "openquery sys_eval sys_exec sys_context receive_message get_host_address" },
	{ SQL_HARMFUL, "get_host_name httpuritype" },
	{ SQL_CATALOG, "information_schema pg_shadow pg_user pg_authid pg_tables pg_database" },
	{ SQL_CATALOG, "sqlite_master sqlite_schema sysobjects syscolumns sysdatabases sysusers" },
	{ SQL_CATALOG, "syslogins msysobjects all_tables all_users all_tab_columns user_tables" },
	{ SQL_CATALOG, "dba_users v$version v$instance xp_cmdshell xp_dirtree xp_fileexist" },
	{ SQL_CATALOG, "xp_regread xp_regwrite xp_subdirs sp_configure sp_executesql sp_oacreate" },
	{ SQL_CATALOG, "sp_addlogin sp_addsrvrolemember sp_makewebtask sp_password sp_who" },
	{ SQL_CATALOG, "sp_help sp_helpdb sp_databases sp_tables utl_http utl_inaddr utl_file" },
	{ SQL_CATALOG, "dbms_pipe dbms_lock dbms_session dbms_ldap dbms_xmlgen dbms_utility" },
	{ SQL_CATALOG, "ctxsys ordsys" },
	{ SQL_UNION, "union intersect except minus" },
	{ SQL_SELECT, "select" },
	{ SQL_TOP, "top" },
	{ SQL_FROM, "from" },
	{ SQL_JOIN, "join inner outer cross natural left right straight_join" },
	{ SQL_WHERE, "where having on" },
	{ SQL_ORDER, "order group partition connect" },
	{ SQL_BY, "by" },
	{ SQL_LIMIT, "limit offset fetch" },
	{ SQL_INTO, "into" },
	{ SQL_FILE, "outfile dumpfile infile program" },
	{ SQL_VALUES, "values" },
	{ SQL_WAITFOR, "waitfor" },
	{ SQL_INSERT, "insert replace merge" },
	{ SQL_UPDATE, "update" },
	{ SQL_SET, "set" },
	{ SQL_DELETE, "delete" },
	{ SQL_DEFINE, "drop create alter truncate rename attach grant revoke show backup" },
	{ SQL_OBJECT, "table tables database databases schema user role login function procedure" },
	{ SQL_OBJECT, "view index trigger extension sequence privileges dba" },
	{ SQL_EXECUTE, "exec execute declare" },
	{ SQL_SHUTDOWN, "shutdown reconfigure" },
	{ SQL_VERB, "begin commit rollback call prepare copy use load pragma vacuum kill flush" },
	{ SQL_VERB, "handler lock dbcc bulk print restore" },
	{}
};

static const struct tfw_words punctuation[] = {
	{ SQL_DIGIT, "0123456789" },
	{ SQL_QUOTE, "'\"`" },
	{ SQL_OPEN, "(" },
	{ SQL_CLOSE, ")]}" },
	{ SQL_BRACE, "{" },
	{ SQL_BRACKET, "[" },
	{ SQL_COMMA, "," },
	{ SQL_SEMICOLON, ";" },
	{ SQL_PLUS, "+" },
	{ SQL_OPERATOR, "%^?" },
	{ SQL_RELATION, "<=>!~" },
	{ SQL_DOUBLED, "|&" },
	{ SQL_DASH, "-" },
	{ SQL_SLASH, "/" },
	{ SQL_HASH, "#" },
	{ SQL_ASTERISK, "*" },
	{ SQL_POINT, "." },
	{ SQL_COLON, ":" },
	{ SQL_AT, "@" },
	{ SQL_DOLLAR, "$" },
	{ SQL_BACKSLASH, "\\" },
	{ SQL_INVALID, "\x7f" },
	/* The no-break space, in Latin-1 or UTF-8. */
	{ SQL_SPACE, "\xc2\xa0" },
	{}
};

void tfw_sql_words_init(void)
{
	u8 *starts = tfw_sql_words.starts;
	const struct tfw_words *group;
	const char *p;
	int c;

	/* SQL Server takes any control character for a space. */
	for (c = 0; c < 256; c++)
		starts[c] = c > ' ' ? SQL_LETTER : c ? SQL_SPACE : SQL_NUL;
	for (group = punctuation; group->list; group++)
		for (p = group->list; *p; p++)
			starts[(u8)*p] = group->kind;
	for (c = 0; c < 256; c++)
		tfw_sql_words.in_word[c] = starts[c] == SQL_LETTER || tfw_is_digit(c) || c == '$';
	tfw_lexicon_build(&tfw_sql_words.lexicon, words);
}
