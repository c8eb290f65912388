"""What English words mean in user interfaces. Other languages are matched by spelling alone.

In these tables a space separates words that mean the same, and a bar separates meanings.
"""

STOP_WORDS = "a an the of for and or is are am be was were it its i m s t my your our you me please here with by at th"

# They say what kind of thing an element is or how it looks, and nothing of which one it is.
BOILERPLATE_WORDS = """
    action active anchor app area aria base block body bootstrap box button col component container content control css
    cta cy data default div dom e2e el elem element field flex form group holder html icon id inner input item js label
    large lg link main md medium mui ng node outer outlined page primary qa root secondary sm small span test testid
    text textbox ui v value widget wrap wrapper www xl xs contained href http https com bar
    ant chakra fas far glyphicon mantine mat mdc mdi lucide svg dropdown checkbox
"""

# A label can gain or lose these and still name the same thing.
OPTIONAL_WORDS = "address number now enter select choose pick go to click press page data detail optional required this"

# A label can gain these too, though to swap one for another verb changes the job.
DISPLAY_VERBS = "show open view toggle"

ABBREVIATIONS = """
    acct:account addr:address amt:amount asc:ascending auth:authentication avg:average bg:background btn:button
    calc:calculate cat:category cb:checkbox centre:center cfg:configuration chk:checkbox cnt:count colour:color
    conf:configuration config:configuration ctrl:control cur:current curr:current db:database dd:dropdown ddl:dropdown
    del:delete dept:department dest:destination dir:directory dlg:dialog doc:document dup:duplicate env:environment
    err:error fav:favorite favourite:favorite fld:field frm:form hdr:header idx:index img:image info:information
    inp:input lang:language lbl:label len:length lnk:link loc:location max:maximum mgr:manager min:minimum
    msg:message nav:navigation nbr:number nr:number num:number opt:option org:organization param:parameter
    pct:percent pg:page pic:picture pos:position pref:preference prev:previous prod:product pw:password
    passwd:password pwd:password qty:quantity ref:reference repo:repository req:request rm:remove sel:select
    src:source stat:statistic stats:statistic tbl:table tel:telephone tmpl:template tpl:template txt:text usr:user
    val:value ver:version
"""

# Written apart, with a hyphen or as one word, these are one word.
COMPOUND_WORDS = """
    log+in:login sign+in:login log+on:login sign+on:login log+out:logout sign+out:logout log+off:logout
    sign+up:register create+account:register check+out:checkout e+mail:email user+name:username set+up:setup
    drop+down:dropdown check+box:checkbox zip+code:postcode postal+code:postcode post+code:postcode
    look+up:lookup full+screen:fullscreen try+again:retry turn+on:enable turn+off:disable last+name:surname
    don+t:not do+not:not family+name:surname first+name:forename given+name:forename
"""

# Each is a job of its own. A word that stands in two places may do either job.
ACTION_VERBS = """
    delete remove trash erase destroy purge discard | archive | restore recover | add create new insert |
    edit modify change update | rename | save store update apply | cancel close dismiss abort discard exit |
    back previous | next continue proceed | skip | login | logout | register join | search find lookup filter query |
    download export | upload import attach | copy duplicate clone | cut | paste | move | send post | share | print |
    preview | publish | start run begin launch play execute | stop halt terminate kill abort | pause suspend | resume |
    restart reboot | reset clear | refresh reload | retry | enable activate | disable deactivate |
    approve accept allow agree grant | reject decline deny revoke | show view open expand display reveal |
    hide collapse | undo revert | redo | pay buy purchase checkout | refund | choose select pick | reply | forward |
    block ban | invite | assign | replace | merge | transfer | deploy | sort | subscribe follow | install | lock
"""

# These only finish a form, whatever the form does.
CONFIRMATION_WORDS = "submit ok okay confirm done finish apply save update continue go yes"
# Any word may take the place of one of these: "Submit order", "Place order".
GENERIC_WORDS = "submit ok okay confirm done finish go enter select choose pick to click press now this"
CANCELLATION_WORDS = "cancel close dismiss abort discard back previous reset clear reject decline deny skip no"

SYNONYMS = """
    submit save send | submit confirm ok okay done apply finish | cart basket bag |
    setting preference configuration option |
    count number total quantity | size length | image picture photo | dialog modal popup | telephone phone mobile |
    postcode zip | help support | profile account | home dashboard overview | message notification alert toast notice |
    error failure | title heading headline | comment note remark | folder directory | tag label | user member |
    selected chosen checked | all every everything | average mean | status state | url link address | price cost |
    company organization | description summary | language locale | table grid | navigation menu | customer client |
    upload file attachment | user person people | theme appearance | amount sum total | forgot forgotten lost |
    close hide collapse
"""

# Within a line, no meaning can stand in for another.
CONTRAST_SETS = """
    add create new insert | delete remove | edit modify
    enable activate | disable deactivate
    approve accept allow agree grant | reject decline deny revoke
    start run play resume | stop | pause | restart
    show expand open | hide collapse close
    login | logout | register
    next forward | previous back | first | last
    undo | redo
    download export | upload import
    increase increment more plus | decrease decrement less fewer minus
    upgrade | downgrade
    indent | outdent
    credit deposit | debit withdraw
    buy | sell
    yes | no
    on | off
    in | out
    up | down
    left | right | center middle | justify
    top | bottom
    above before | below after
    horizontal | vertical
    row | column
    ascending | descending
    newest latest | oldest
    minimum lowest | maximum highest | average mean | median
    start from | end to
    source origin | destination target
    old current | new | confirm repeat
    all every everything | selected chosen | one single | none
    forename | surname
    username | password
    email | telephone phone sms
    billing | shipping delivery
    public | private
    light | dark
    draft | published live
    success succeeded accepted passed | error failure failed declined | warning | pending
    staging sandbox | production live
    hour hourly | day daily | week weekly | month monthly | year yearly annual
    csv | pdf | json | xml | excel xls xlsx | docx | yaml | png | jpg jpeg | svg | markdown
    red | green | blue | yellow | orange | purple | black | white | gray grey
"""

REPETITION_WORDS = "confirm confirmation repeat retype reenter again"

# Adding or dropping one of these changes what a control does: "Save" is not "Save draft".
QUALIFIER_WORDS = "all every everything draft permanently forever later another not never without force bulk test"

DESTRUCTIVE_VERBS = """
    delete remove trash erase destroy purge discard wipe archive revoke ban terminate kill deactivate uninstall
    unsubscribe refund pay buy purchase transfer publish deploy overwrite
"""

# What a word in an id or a variable's name says about the element's role.
ROLE_WORDS = """
    button:button link:link tab:tab input:textbox field:textbox textbox:textbox textarea:textbox checkbox:checkbox
    radio:radio dropdown:combobox dialog:dialog modal:dialog heading:heading table:table row:row
"""
