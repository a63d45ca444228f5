package errortext

// Parts of the shapes below.
const (
	// place is a file and a line. OCR puts spaces after dots and colons.
	place = `[\w./\\~:@+-]*\w\. ?[A-Za-z]\w{0,5}(?:: ?\d+|\(\d+(?:, ?\d+)?\))`
	// origin is a program's name, and what it was at: "bash: line 3: make: ".
	origin = `[a-z./-][\w./+-]*(?:\[\d+\]|\(\)|:\d+)? ?: (?:[^:]{1,80}: ){0,3}(?:\(\d+\) )?`
	// browserCode is what a browser prints at the foot of its error page.
	browserCode = `(?:ERR|DNS_PROBE|SSL_ERROR|SEC_ERROR)[_ ][A-Z_ ]{5,}$`
	// some is a count above zero. A lone 6, 8 or 9 is more often a dotted zero.
	some = `(?:[1-57]|[1-9]\d+)`
	// systemError is the system's wording of why a call failed.
	systemError = `(?:no such (?:file|host|process|device)|permission denied|access (?:is )?denied|operation not permitted|` +
		`(?:command |file |directory )?not found|connection (?:refused|reset|timed out)|(?:is|not) a directory|directory not empty|file exists|` +
		`no space left|read-only file system|address already in use|broken pipe|too many open files|input/output error|i/o timeout|invalid argument|` +
		`network is unreachable|no route to host|name or service not known|device or resource busy|exec format error|unbound variable|bad substitution|` +
		`out of memory|cannot allocate memory|context deadline exceeded)`
	systemErrorZh = `(?:没有那个|[未没]找到|找不到|权限不[够足]|拒绝(?:连接|访问)|连接(?:被拒绝|超时$)|网络不可达|不允许的操作|不?是一?个?目录|文件已存在|目录非空|设备上没有空间|只读文件系统|地址已[在被]使用)`
)

// A diagnostic has a form that only programs write.
var diagnostic = anyOf(
	// Compilers and linters.
	`^(?:\w+: )?`+place+`: ?\d+: [\w"']\S* \S|^e: \S+:\d`,
	`(?i)^(?:\S+: )?`+place+`(?:: ?\d+)?(?::| -| :) ?(?:(?:\w+ )?error\b[^(.=]|`+complaint+`|attempt to |in ['"~])`,
	`^\d+:\d+ error \S`,
	`\b(?i:error) \w?[A-Z]{1,4}\d{3,5} ?:|^(?:ORA|PLS)-\d{5}: `,
	`^\[?(?:[E£]\d{2,4}|E):[ _]\pL`,
	`^(?:\S+: ?)+(?:\(\S+\): )?undefined reference to`,
	`^g?make(?:\[\d+\])?: [^\pL\d]{2,5} ?\pL|^\S+: \*{3,4} \pL`,
	`^CMake Error|^Module not found: |^Execution failed for |^npm (?:ERR!|error )|^ninja: build stopped|^CONFLICT \(|^! ?\[(?:remote )?rejected\]|^! (?:LaTeX Error|Undefined control)`,

	// A severity, and what is wrong.
	`^(?:`+origin+`|[A-Z]\w* )?(?:(?i:fatal|parse|syntax|runtime|internal) )?(?:[Ee]rror|ERROR|[Ff]atal|FATAL|panic)(?: ?[\[(](?:\S+|[A-Z_ ]+)[\])]| \d+)? ?[:!] (?:\S*[^\s.] \S|\p{Han}|[A-Z]{3}|\w+-\w+-)`,
	`^panic: \w|^==\d+== ?(?:ERROR:|ERROR SUMMARY: `+some+` |ABORTING)|^\(error\) [A-Z]{3}|^Active: failed|smashing detected \W+terminated`,
	`^(?:Error|ERROR|FATAL|FAILURE)(?: code)?[:!]? \(?\w*[1-9]\w*\)?(?:$|[ :])`,
	`^(?:[A-Z]\w+ [Ee]|E)rror (?:in|at|on|near|from|response from) .*:|^error during \w+:|^Err:\d+ |^[a-z]+ error: \w+ \S`,
	`^(?:\S+ ){0,4}\[(?:ERROR|FATAL|CRITICAL|error|crit|emerg)\]:? \S|^(?:ERROR|FATAL|CRITICAL)(?::\w+:| [-\[] ?\w| [A-Z][a-z]| [a-z.]+ [a-z]| in )`,
	`^(?:\S+ ){0,2}\S*\d\d:\d\d.{0,50}\b(?:ERROR|FATAL|CRITICAL)\b|^(?:time|ts|level)=.*\b(?:error|ERROR|fatal) .*msg=|^\{.*"level": ?"(?:error|fatal)"|^E\d{4} \d\d:`,

	// Exceptions and crashes.
	`^.?Traceback \(most recent|^stack traceback:|^goroutine \d+ \[running|^Exception in thread|^terminate called |^thread .* panicked at|^Kernel panic - |\b(?:CrashLoop|ImagePull)BackOff \d`,
	`^(?:(?:Uncaught|Unhandled|Caused by:|Unhandled exception\.) (?:\(in promise\) )?)?(?:[\w.$]+[.$]|[il])?[A-Z]\w*(?:Error|Exception)(?: \[[\w ]+\])?: (?:\S+ \S|['"\d\p{Han}])`,
	`^(?:Uncaught|Unhandled) \w*(?:Error|[Ee]xception|[Rr]ejection)|^(?:[a-z]+\.)+[A-Z]\w+Exception$|^AssertionError$|^(?:Exception|UnhandledPromiseRejection\w*): \w|^[A-Z]\w+Error at /|^\*\* \(\w+Error\)`,
	`^\S+:\d+: ?in .*\(\w+Error\)$|^at \S.*\(.*\w: ?\d+(?:: ?\d+)?\)$`,
	`^\S.* at \S+ line \d+(?:\.$|, near )`,
	`(?:^|: |\d )(?:[Ss]egmentation fault|[Bb]us error|Illegal instruction|Floating point exception)(?:$|: \d| \(| ?[./])|\(core dumped\)|^(?:Aborted|Killed)$|^Program received signal SIG[^IT]`,
	`(?:^|: )[Aa]ssertion (?:.* )?failed`+stop,
	`(?i)^(?:\S+ ){0,4}(?:exit status|exited with (?:exit )?(?:code|status)|(?:finished|failed|completed|terminated|exited)(?: \w+)? with (?:exit )?code):? [1-9]\d*\.?$`,

	// Tests and builds.
	`^(?:--- )?FAIL:? [^\s=]|^(?:FAILED|FAILURES?)(?:[:!]| \S*[^\pL\s,=])|^\[ ?FAIL(?:ED)? ?\]|(?:\.\.\.|---|::\S+|result:) ?\W?(?:FAILED|FAIL|ERROR)\b|^BUILD FAIL|^not ok \d|^(?:Result|Finished|Status): FAIL|^E assert `,
	`^(?:\S+ ){1,4}FAILED(?:[.!]?$|:| (?:in|at) \d)|^\d+\) (?:Failure|Error):|(?i)^(?:failing|failed) tests:`,
	`(?i)(?:^|[,;:(|=] ?|found |with |^tests )`+some+` (?:tests? |specs? |checks? |examples? )?(?:failed|failing|failures?|errors?)(?:\.?$|[,;] |\)|\. | \(| in \S*[\d.]| out of| generated| found| and \d| \d)`,
	`^[689] failed\b|(?:^|[,!-] )(?:Failures|Failed|Errors): `+some+`(?:\.?$|,| \w+:)|^(?:[#iℹ] )?fail `+some+`$`,

	// Shells and tools. A shell speaks only to complain, in whatever language.
	`^-?(?:bash|zsh|dash|sh): [^\s:]+: \S|^(?:-?(?:ba|z|da)?sh|\S+\.sh): (?:line \d+|\d+|行 ?\d+|第 ?\d+ ?行): \S`,
	`^(?:(?:Try|See|Run) |请?尝试(?:执行)? ?|试用 ?)['"]\S+ ?--help['"] ?(?:for more|来?获取|以获|or |或)|^Did you mean (?:this|one of|['"])`,
	`^curl: \(\d+\) |^[A-Z][a-z]+-[A-Z]\w+ ?: (?i:`+complaint+`)`,
	`^\w+ \S+: unknown command|^No manual entry for |^The connection to .* was refused`,
	`(?i)\S ?: (?:\[Errno \d+\] )?`+systemError+`(?: or \w+| on device| by peer)?(?:\.?$| \(|: )`,
	`is not recognized as (?:an internal|the name|a name)|^Command '\S+ not found|^Permission denied \(`,

	// Browsers and servers.
	`^(?:(?i:net)::|Error code: )`+browserCode+`|\bnet::ERR_|^HTTP ERROR [45]\d\d|^HTTP/[\d.]+ [45]\d\d\b`,
	`^(?:GET|POST|PUT|DELETE) http\S+ [45]\d\d \(|^Cannot (?:GET|POST) /|^Whitelabel Error Page`,

	// The same in Chinese.
	`^(?:\S+ ?: ?){0,4}(?:致命|严重|语法|编译)?错误(?:代?码)? ?(?:\d+ ?)?: ?\S`,
	`: ?`+systemErrorZh+`\p{Han}{0,6}(?:[。.]?$|: )`,
	`^(?:段错误|已放弃|已杀死|总线错误)(?:$| ?\()|核心已转储|^冲突 ?\(|不是内部或外部命令`,
	`(?:^|[,:] ?)`+some+` ?个(?:错误|失败|测试失败)(?:$|[,。])|(?:^|, ?)失败:? ?`+some+` ?[个条项]?(?:$|[,。])`,
)

// A grievance is a complaint after a name. So is a field of a document, or a line that grep found.
var grievance = anyOf(
	`^`+origin+`(?i:`+complaint+`|[^"=(]*(?:`+outcome+`(?:\.?$|: | \(| in )|is not an? |failure in |i/o error))`,
	`^`+origin+`(?:`+cannotZh+`|不能|未知|缺少|未预期|未识别|未终止|不匹配|无此|[^"]*(?:(?:`+outcomeZh+`|错误)(?:$|[:。])|不是一个))`,
	`^(?i:unknown|undefined|`+faulty+`)(?: [a-z]+){1,2}(?:: ?| )(?:["']\S+["']|--?\w\S*)`+stop,
)

// A harmless line has the form of a report, and reports no error.
var harmless = anyOf(
	`(?i)^(?:\S+ ?: ?){0,4}(?:warning|note|hint|help|info|debug|警告|附注|提示)(?:\[\S+\])? ?:|^\[?(?:WARN|INFO|DEBUG)|^npm (?:warn|notice)|\[-W[a-z]`,
	`^(?:--- )?(?:PASS|SKIP|ok\b|=== RUN)|result: ok|^[✓✔√]|^[vV] [a-z]`,
	// A function's documentation of what it raises.
	`^\S+(?:Error|Exception): (?i:if|when|raised|thrown|on|in case|for) |^\S+Error: (?:如果|当)`,
	// A build's probes of the system.
	`^(?:-- )?(?:Looking for|Performing Test|Could NOT find) |^checking |^Unable to find image \S+ locally`,
	// A field that holds no error, a count of zero, or a measurement.
	`(?i)^(?:\w+ ){0,2}(?:errors?|failed(?: \w+)?): (?:none|null|nil|false|[0O©]|\d*\.\d+ ?%?)$`,
	// What a test logs is no failure yet.
	`^\w+_test\.go:\d+: `,
	// The subject of a commit, or a field of a document.
	`^\[\S+ (?:\S+ )?[\da-f]{7,12}\] `,
	`(?i)^(?:fix|feat|chore|docs?|test|refactor|todo|bug|re|subject|title|name|description|summary|message|msg|text|label|reason|example|default|returns?|raises?|throws)(?:\(\S+\))?: `,
)
